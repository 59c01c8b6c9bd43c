package dev.lakerail.benchmark;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Repeats of the same work. */
final class Runs {
  private final List<Run> byTime;

  Runs(List<Run> runs) {
    this.byTime =
        runs.stream()
            .sorted(Comparator.comparingDouble(run -> run.seconds))
            .collect(Collectors.toList());
  }

  static Runs of(int count, Supplier<Run> work) {
    return new Runs(Stream.generate(work).limit(count).collect(Collectors.toList()));
  }

  /** The run whose calls are shown: of an even number, the slower middle one. */
  Run median() {
    return byTime.get(byTime.size() / 2);
  }

  /** The median time. */
  double seconds() {
    return (byTime.get((byTime.size() - 1) / 2).seconds + median().seconds) / 2;
  }

  double fastest() {
    return byTime.get(0).seconds;
  }

  private double slowest() {
    return byTime.get(byTime.size() - 1).seconds;
  }

  long most(ToLongFunction<Calls> count) {
    return byTime.stream().map(run -> run.calls).mapToLong(count).max().orElseThrow();
  }

  @Override
  public String toString() {
    return byTime.size() == 1
        ? String.format(Locale.ROOT, "%.2f s (one run)", seconds())
        : String.format(
            Locale.ROOT,
            "%.2f s (median of %d, %.2f to %.2f)",
            seconds(),
            byTime.size(),
            fastest(),
            slowest());
  }
}
