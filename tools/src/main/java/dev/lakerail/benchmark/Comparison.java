package dev.lakerail.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The same work on both sides, or on Lakerail's alone under {@code --no-stock}. */
final class Comparison {
  final Optional<Runs> stock;
  final Runs lakerail;

  Comparison(List<Run> stock, Runs lakerail) {
    this.stock = stock.isEmpty() ? Optional.empty() : Optional.of(new Runs(stock));
    this.lakerail = lakerail;
  }

  /** The sides take turns to go first, so that neither gains from a JVM that is still warming. */
  static Comparison of(Options options, int usualRuns, Function<Side, Run> work) {
    List<Run> stock = new ArrayList<>();
    List<Run> lakerail = new ArrayList<>();
    for (int turn = 1; turn <= 2 * options.runs(usualRuns); turn++) {
      if (turn % 4 >= 2) {
        lakerail.add(work.apply(Side.LAKERAIL));
      } else if (options.measuresStock()) {
        stock.add(work.apply(Side.STOCK));
      }
    }
    return new Comparison(stock, new Runs(lakerail));
  }

  /** How many times as fast Lakerail is. */
  Optional<Double> speedUp() {
    return stock.map(runs -> runs.seconds() / lakerail.seconds());
  }
}
