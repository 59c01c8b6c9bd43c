package dev.lakerail.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What {@code ./benchmark} runs: each group of rows in fresh JVMs, then the summary and chart. */
public final class Benchmark {
  private Benchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    if (List.of(args).contains("--help")) {
      System.out.print(Options.usage());
      return;
    }
    Options options;
    try {
      options = new Options(List.of(args));
    } catch (IllegalArgumentException e) {
      System.err.print(e.getMessage() + "\n" + Options.usage());
      System.exit(2);
      return;
    }
    if (Runtime.version().feature() < 17) {
      System.err.println(
          "Iceberg " + Processes.ICEBERG + " needs Java 17. Set JAVA_HOME to a JDK 17.");
      System.exit(2);
    }
    Path checkout = Path.of(System.getProperty("lakerail.checkout"));
    Processes processes = new Processes(checkout);
    System.out.printf(
        "Lakerail beside stock Iceberg %s, on the emulator: %s mode, %d ms a storage call, %d ms a"
            + " catalog call.%n%d cores, Java %s.%s%n",
        Processes.ICEBERG,
        options.mode(),
        Admin.STORAGE_MILLIS,
        Admin.CATALOG_MILLIS,
        Runtime.getRuntime().availableProcessors(),
        Runtime.version(),
        options.isFullSize() ? "" : " Sizes are shrunk, so the verdicts don't count.");

    List<Result> results = new ArrayList<>();
    for (List<Row> group : groups(options.rows)) {
      results.addAll(processes.run(group, options.flags));
    }

    System.out.printf("%nSummary%n");
    for (Result result : results) {
      result.verdicts.forEach(
          verdict -> System.out.printf("  %-17s%s%n", result.row.key(), verdict));
    }
    if (options.isFullSize() && options.measuresStock() && Chart.canShow(results)) {
      Files.writeString(checkout.resolve("docs/benchmark.svg"), Chart.draw(results));
      System.out.println("Drew docs/benchmark.svg.");
    }
    System.exit(results.stream().allMatch(result -> result.met) ? 0 : 1);
  }

  private static Collection<List<Row>> groups(Set<Row> rows) {
    return rows.stream()
        .collect(
            Collectors.groupingBy(
                row -> row.jvm == Row.Jvm.SHARED ? "" : row.key(),
                LinkedHashMap::new,
                Collectors.toList()))
        .values();
  }
}
