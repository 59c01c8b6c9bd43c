package dev.lakerail.benchmark;

import java.util.List;
import java.util.Locale;

/** Holds the time and the memory of runs at tenfold sizes to a growth in proportion. */
final class Growth {
  static final List<Integer> TABLES = List.of(300, 3_000, 30_000);

  /** Linear work gives 10, and noise can add to that. Quadratic work gives 100. */
  private static final int MOST = 15;

  /** Sampling can't tell smaller heaps apart, and a ratio to one would be noise. */
  private static final double LEAST_MEGABYTES = 5;

  private final Result result;
  private double earlierSeconds;
  private double earlierMegabytes;

  Growth(Result result) {
    this.result = result;
  }

  /** For the same work on one table, at two sizes. */
  static void holdTime(Result result, double seconds, double secondsOfATenth) {
    double growth = seconds / secondsOfATenth;
    result.target(
        growth <= MOST,
        "%.1f times the time of a tenth of the files; target %d at most",
        growth,
        MOST);
  }

  void add(int tables, Run run, Heap heap) {
    result.show(String.format(Locale.ROOT, "%,d tables", tables), new Runs(List.of(run)));
    double megabytes = heap.megabytesAboveIdle();
    if (earlierSeconds == 0) {
      result.note("%,d tables: %.1f s and %.1f MB", tables, run.seconds, megabytes);
    } else {
      double time = run.seconds / earlierSeconds;
      double memory = megabytes / Math.max(earlierMegabytes, LEAST_MEGABYTES);
      result.target(
          time <= MOST && memory <= MOST,
          "%,d tables: %.1f s and %.1f MB, %.1f and %.1f times as much; target %d at most",
          tables,
          run.seconds,
          megabytes,
          time,
          memory,
          MOST);
    }
    earlierSeconds = run.seconds;
    earlierMegabytes = megabytes;
  }
}
