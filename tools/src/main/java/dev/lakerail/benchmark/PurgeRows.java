package dev.lakerail.benchmark;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;

/** A PURGE beside 20 other tables, with the default settings, each run in a new catalog. */
final class PurgeRows {
  private static final int WARM_UPS = 12;

  // The latencies of the 13 catalog calls and 6 storage calls that a small purge makes in turn.
  private static final double FLOOR_SECONDS = 0.77;
  private static final double LIVE_FLOOR_SECONDS = 4.52;

  private static boolean warm;

  private final Bench bench;

  PurgeRows(Bench bench) {
    this.bench = bench;
  }

  void fiveFiles() {
    warmUp(bench);
    holdToFloor(compare(7, Shape.SMALL), FLOOR_SECONDS, 1.5);
  }

  void fiveFilesLive() {
    warmUp(bench);
    bench.useLiveLatencies();
    holdToFloor(compare(3, Shape.SMALL), LIVE_FLOOR_SECONDS, 1.15);
  }

  /**
   * A small purge waits for its calls and stock's waits for the CPU, so their ratio is no target.
   */
  private void holdToFloor(Comparison purges, double floor, double most) {
    bench.result.show("", purges);
    purges
        .speedUp()
        .ifPresent(speedUp -> bench.result.note("%.2f times stock's time", 1 / speedUp));
    double seconds = purges.lakerail.seconds();
    bench.result.target(
        seconds <= most * floor,
        "%.2f times the %.2f s that its calls force; target %.2f at most",
        seconds / floor,
        floor,
        most);
  }

  void tenThousandFiles() {
    warmUp(bench);
    bench.result.showSpeedUp("", compare(3, files(10_000)), 4);
  }

  void hundredThousandFiles() {
    warmUp(bench);
    List<Run> stock = new ArrayList<>();
    for (int i = 0; bench.options.measuresStock() && i < bench.options.runs(1); i++) {
      stock.add(purge(Side.STOCK, files(100_000)));
    }
    Runs large = Runs.of(bench.options.runs(3), () -> purge(Side.LAKERAIL, files(100_000)));
    Runs tenth = Runs.of(bench.options.runs(3), () -> purge(Side.LAKERAIL, files(10_000)));
    bench.result.showSpeedUp("", new Comparison(stock, large), 10);
    bench.result.show("Lakerail, a tenth of them", tenth);
    Growth.holdTime(bench.result, large.seconds(), tenth.seconds());
  }

  /** The read share has room for three checks. The other purges are finished in the background. */
  void burst() {
    warmUp(bench);
    bench.result.showSpeedUp(
        "", Comparison.of(bench.options, 1, side -> bench.clock.inRealTime(() -> burst(side))), 1);
  }

  private Run burst(Side side) {
    Site site = bench.emptySite();
    List<String> tables = site.plant("t", 42, 9, Shape.SMALL).subList(0, 10);
    SparkSession session = site.session(side);
    Run run = bench.time(() -> tables.forEach(table -> Sessions.sql(session, statement(table))));
    Instant end = Instant.now();
    long left;
    do {
      Uninterruptibles.sleepUninterruptibly(1, TimeUnit.SECONDS);
      left = tables.stream().mapToLong(site::objectsOf).sum();
    } while (left > 0 && Instant.now().isBefore(end.plusSeconds(120)));
    if (side == Side.LAKERAIL) {
      bench.result.target(
          left == 0,
          "%,d objects left %d s after the last purge; target none after 120 s",
          left,
          Duration.between(end, Instant.now()).toSeconds());
    }
    return run;
  }

  /** Once a JVM, so that no row's figures depend on the rows before it. */
  static void warmUp(Bench bench) {
    if (!warm) {
      warm = true;
      for (int i = 0; i < bench.options.size(WARM_UPS); i++) {
        for (Side side : bench.options.sides()) {
          Site site = bench.usualSite();
          Sessions.sql(site.session(side), statement(site.plant("target", Shape.ofFiles(2_000))));
        }
      }
    }
  }

  static String statement(String table) {
    return "DROP TABLE " + table + " PURGE";
  }

  private Shape files(int count) {
    return Shape.ofFiles(bench.options.size(count));
  }

  private Comparison compare(int runs, Shape shape) {
    return Comparison.of(bench.options, runs, side -> purge(side, shape));
  }

  private Run purge(Side side, Shape shape) {
    Site site = bench.usualSite();
    String table = site.plant("target", shape);
    SparkSession session = site.session(side);
    Bench.expect(site.objectsOf(table) > shape.files(), "The table was not planted.");

    Run run = bench.time(() -> Sessions.sql(session, statement(table)));

    Bench.expect(site.objectsOf(table) == 0, side + " left " + site.objectsOf(table) + " objects.");
    return run;
  }
}
