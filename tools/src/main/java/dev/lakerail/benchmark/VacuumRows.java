package dev.lakerail.benchmark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.spark.sql.SparkSession;

/** VACUUM CATALOG and the two procedures, with no quota. */
final class VacuumRows {
  static final String STATEMENT = "VACUUM CATALOG lake";
  static final int STOCK_SAMPLE = UntidyTables.LOOP_THREADS;

  private static final int NAMESPACES = 40;
  private static final int NEIGHBOURS = 20;
  private static final int WARM_UP_SECONDS = 60;
  private static final Map<String, String> NO_READ_SHARE =
      Map.of("lakerail.guard.reads-per-minute", "1000000000");

  private static boolean proceduresAreWarm;

  private final Bench bench;
  private final Result result;

  VacuumRows(Bench bench) {
    this.bench = bench;
    this.result = bench.result;
  }

  void besideStock() {
    int count = bench.options.size(300);
    // By time and not by runs, since the compiler needs the time, and a slower run gives it more.
    for (Side side : bench.options.sides()) {
      double spent = 0;
      while (spent < bench.options.size(WARM_UP_SECONDS)) {
        spent += clean(side, count).seconds;
      }
    }
    Comparison both = Comparison.of(bench.options, 5, side -> clean(side, count));
    result.show("Lakerail, " + count + " tables", both.lakerail);
    both.stock.ifPresent(
        peer -> {
          holdToJavaApi(both.lakerail, peer);
          holdToStock(both.lakerail, count);
        });
    countCalls(count);
  }

  /** As a nightly job meets it, before the JVM has compiled anything. */
  void cold(Side side) {
    int count = bench.options.size(300);
    if (bench.options.sides().contains(side)) {
      result.note("%.1f s for %d tables", clean(side, count).seconds, count);
    }
  }

  /** Stock's side is the Java API. */
  private Run clean(Side side, int count) {
    Run run = side == Side.LAKERAIL ? vacuum(count) : cleanByJavaApi(count);
    bench.discardSites();
    return run;
  }

  private void holdToJavaApi(Runs lakerail, Runs peer) {
    result.show("Iceberg's Java API", peer);
    result.javaApiSeconds = peer.seconds();
    double speedUp = peer.seconds() / lakerail.seconds();
    result.target(
        speedUp >= 1.5,
        "%.2f times as fast as Iceberg's Java API on %d threads; target 1.5",
        speedUp,
        JavaApiCleanup.THREADS);
  }

  private Run cleanByJavaApi(int count) {
    UntidyTables tables = tables(count);
    try (RESTCatalog catalog = new RESTCatalog()) {
      catalog.initialize("peer", JavaApiCleanup.tuned(tables.site.clientProperties()));
      Run run = bench.time(new JavaApiCleanup(catalog, bench.clock.now())::run);
      tables.expectClean(tables.names);
      return run;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void holdToStock(Runs lakerail, int count) {
    warmUpProcedures(bench);
    UntidyTables sample = tables(STOCK_SAMPLE);
    SparkSession stockSession = sample.site.session(Side.STOCK);
    Run stock = bench.time(() -> UntidyTables.loop(stockSession, sample.names));
    sample.expectClean(sample.names);

    double stockEach = stock.seconds / STOCK_SAMPLE;
    double each = lakerail.seconds() / count;
    result.show("stock, " + STOCK_SAMPLE + " tables", new Runs(List.of(stock)));
    result.chart(stockEach * count, lakerail.seconds());
    result.target(
        stockEach / each >= 100,
        "%.0f times as fast: %.1f ms a table, against %.2f s for stock's two procedures from %d"
            + " threads, timed on a sample of %d tables; target 100",
        stockEach / each,
        1000 * each,
        stockEach,
        UntidyTables.LOOP_THREADS,
        STOCK_SAMPLE);
  }

  /** A run of its own, since the emulator's log of requests costs time. */
  private void countCalls(int count) {
    bench.admin.post("requests?keep=1000000", "");
    Calls calls = vacuum(count).calls;
    long readAgain = bench.admin.repeats("READ_OBJECT", "object", path -> path.endsWith(".avro"));
    bench.admin.post("requests?keep=0", "");
    long loads = calls.of("LOAD_TABLE");
    long commits = calls.of("COMMIT_TABLE");
    long listings = calls.of("LIST_NAMESPACES", "LIST_TABLES", "LOAD_NAMESPACE");
    long others = calls.catalog - loads - commits - listings;
    result.target(
        loads == count && commits == count && others <= 1,
        "%,d loads, %,d commits, %,d listings and reads of namespaces, %,d other; target one load"
            + " and one commit a table, the listings, and one test of permissions",
        loads,
        commits,
        listings,
        others);
    result.target(readAgain == 0, "%,d manifests or lists read again; target none", readAgain);
  }

  void scaling() {
    warmUp(bench.options.size(300));
    Growth growth = new Growth(result);
    for (int size : Growth.TABLES) {
      UntidyTables tables = tables(bench.options.size(size));
      SparkSession session = tables.site.session(Side.LAKERAIL, NO_READ_SHARE);
      Heap heap = new Heap();

      Run run = heap.watch(bench, () -> Sessions.sql(session, STATEMENT));

      tables.expectClean(tables.names);
      growth.add(tables.names.size(), run, heap);
      bench.discardSites();
    }
  }

  void procedures() {
    warmUpProcedures(bench);
    compare("expire_snapshots", UntidyTables::expireSnapshots, UntidyTables::expectOnlyExpired);
    compare(
        "remove_orphan_files",
        UntidyTables::removeOrphanFiles,
        UntidyTables::expectOnlyOrphansGone);
  }

  /** Each call has a new catalog, so none of its neighbours' manifests has been read. */
  private void compare(
      String procedure, UnaryOperator<String> statement, BiConsumer<UntidyTables, String> check) {
    Comparison calls =
        Comparison.of(
            bench.options,
            3,
            side -> {
              UntidyTables tables = new UntidyTables(bench, bench.emptySite(), NEIGHBOURS + 1, 2);
              String table = tables.names.get(0);
              SparkSession session = tables.site.session(side);
              Run run = bench.time(() -> Sessions.sql(session, statement.apply(table)));
              check.accept(tables, table);
              return run;
            });
    result.showSpeedUp(procedure, calls, 1.5);
  }

  /** Once a JVM, so that no row's figures depend on the rows before it. */
  static void warmUpProcedures(Bench bench) {
    if (!proceduresAreWarm) {
      proceduresAreWarm = true;
      for (Side side : bench.options.sides()) {
        UntidyTables tables =
            new UntidyTables(bench, bench.emptySite(), bench.options.size(STOCK_SAMPLE), 1);
        UntidyTables.loop(tables.site.session(side), tables.names);
      }
    }
  }

  private void warmUp(int count) {
    Sessions.sql(tables(count).site.session(Side.LAKERAIL, NO_READ_SHARE), STATEMENT);
  }

  private Run vacuum(int count) {
    UntidyTables tables = tables(count);
    SparkSession session = tables.site.session(Side.LAKERAIL, NO_READ_SHARE);
    Run run = bench.time(() -> Sessions.sql(session, STATEMENT));
    tables.expectClean(tables.names);
    return run;
  }

  private UntidyTables tables(int count) {
    return new UntidyTables(bench, bench.emptySite(), count, NAMESPACES);
  }
}
