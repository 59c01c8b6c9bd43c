package dev.lakerail.benchmark;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Locale;
import org.apache.commons.lang3.SerializationUtils;

/** What one row found. Each line is printed as it is added. */
final class Result implements Serializable {
  private static final long serialVersionUID = 1L;

  final Row row;
  final ArrayList<String> verdicts = new ArrayList<>();

  // The medians of its last comparison; 0 if it has none.
  double stockSeconds;
  double lakerailSeconds;

  /** The same work through Iceberg's Java API; 0 if that was not measured. */
  double javaApiSeconds;

  boolean met = true;

  Result(Row row) {
    this.row = row;
  }

  static Result read(Path folder, Row row, Path log) throws IOException {
    Path file = folder.resolve(row.key() + ".result");
    if (!Files.exists(file)) {
      Result missing = new Result(row);
      missing.fail("Spark's JVM ended early; see " + log);
      return missing;
    }
    return SerializationUtils.deserialize(Files.readAllBytes(file));
  }

  void write(Path folder) throws IOException {
    Files.write(folder.resolve(row.key() + ".result"), SerializationUtils.serialize(this));
  }

  void show(String label, Runs runs) {
    System.out.printf("  %-30s%s%n  %-30s%s%n", label, runs, "", runs.median().calls);
  }

  void show(String qualifier, Comparison comparison) {
    comparison.stock.ifPresent(stock -> show("stock " + qualifier, stock));
    show("Lakerail " + qualifier, comparison.lakerail);
    comparison.stock.ifPresent(stock -> chart(stock.seconds(), comparison.lakerail.seconds()));
  }

  void chart(double stock, double lakerail) {
    stockSeconds = stock;
    lakerailSeconds = lakerail;
  }

  /**
   * Stock's time is mostly CPU and Lakerail's mostly latency, so a faster machine narrows the gap.
   * Keep a target at about half of the usual result.
   */
  void showSpeedUp(String qualifier, Comparison comparison, double target) {
    show(qualifier, comparison);
    comparison
        .speedUp()
        .ifPresent(
            speedUp ->
                target(
                    speedUp >= target,
                    "%s%.2f times as fast as stock; target %.1f",
                    qualifier.isEmpty() ? "" : qualifier + ": ",
                    speedUp,
                    target));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  void target(boolean reached, String format, Object... values) {
    met &= reached;
    add(reached ? "met" : "MISSED", String.format(Locale.ROOT, format, values));
  }

  /** A figure that has no target. */
  @SuppressWarnings("AnnotateFormatMethod")
  void note(String format, Object... values) {
    add("", String.format(Locale.ROOT, format, values));
  }

  void fail(String cause) {
    met = false;
    add("FAILED", cause);
  }

  private void add(String verdict, String text) {
    String line = String.format("%-8s%s", verdict, text);
    verdicts.add(line);
    System.out.println("  " + line);
  }
}
