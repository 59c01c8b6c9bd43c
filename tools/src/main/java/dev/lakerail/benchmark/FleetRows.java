package dev.lakerail.benchmark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/**
 * 3,000 tables in 40 namespaces, under the live quotas, beside a job that reads 240 times a minute.
 */
final class FleetRows {
  private static final int NAMESPACES = 40;
  private static final int READ_QUOTA = 600;
  private static final int CATALOG_REQUEST_QUOTA = 75;
  private static final int READ_SHARE = 300;
  private static final int PENDING_PURGES = 500;
  private static final int ABANDONED_FOLDERS = 10;
  private static final Duration GUARDS_FORGET_AFTER = Duration.ofMinutes(61);

  private final Bench bench;
  private final Result result;
  private final int tables;
  private final Site site;
  private final ReadingJob job;

  FleetRows(Bench bench) {
    this.bench = bench;
    this.result = bench.result;
    this.tables = bench.options.size(3_000);
    this.site = bench.emptySite();
    this.job = new ReadingJob(bench.clock, site, site.plant("hot", Shape.SMALL));
  }

  void drop() {
    PurgeRows.warmUp(bench);
    fill(0);
    int runs = bench.options.runs(3);
    Iterator<String> targets = site.plant("target", 3 * runs, NAMESPACES, Shape.SMALL).iterator();
    SparkSession stock = site.session(Side.STOCK);
    SparkSession lakerail = site.session(Side.LAKERAIL);
    List<Run> stocks = new ArrayList<>();
    List<Run> firsts = new ArrayList<>();
    List<Run> laters = new ArrayList<>();
    for (int i = 0; i < runs; i++) {
      bench.clock.skip(GUARDS_FORGET_AFTER);
      startQuota();
      if (bench.options.measuresStock()) {
        stocks.add(time(stock, PurgeRows.statement(targets.next())));
      }
      firsts.add(deferredPurge(lakerail, targets.next()));
      laters.add(deferredPurge(lakerail, targets.next()));
    }
    Comparison first = new Comparison(stocks, new Runs(firsts));
    Runs later = new Runs(laters);
    result.showSpeedUp("in an hour's first", first, 1);
    result.show("Lakerail in a later one", later);
    long listed = later.most(calls -> calls.of("LIST_TABLES"));
    result.target(
        listed < NAMESPACES,
        "%d table listings for an hour's first drop, %d for a later one; target not all %d each"
            + " time",
        first.lakerail.most(calls -> calls.of("LIST_TABLES")),
        listed,
        NAMESPACES);
    job.report(result);
  }

  void sweep() {
    fill(0);
    List<String> pending =
        site.plant("gone", bench.options.size(PENDING_PURGES), NAMESPACES, Shape.SMALL);
    SparkSession session = site.session(Side.LAKERAIL);
    pending.forEach(table -> Sessions.sql(session, PurgeRows.statement(table)));
    Bench.expect(
        Sessions.sql(session, "SHOW TABLES DROPPED").size() == pending.size(),
        "Not every purge was deferred.");
    // So that the sweep, as in a job of its own, knows no manifest that the drops have read.
    SparkSession sweeper = site.session(Side.LAKERAIL, site.asAnotherIdentity());
    startQuota();
    bench.admin.post("requests?keep=1000000", "");

    Run run = time(sweeper, "PURGE DROPPED TABLES");

    long loadedTwice =
        bench.admin.repeats("LOAD_TABLE", "table", table -> !table.startsWith("hot"));
    long readTwice = bench.admin.repeats("READ_OBJECT", "object", path -> path.endsWith(".avro"));
    bench.admin.post("requests?keep=0", "");
    Bench.expect(
        pending.stream().allMatch(table -> site.objectsOf(table) == 0), "The sweep left objects.");
    result.show("Lakerail", new Runs(List.of(run)));
    result.target(
        loadedTwice == 0,
        "%,d loads, %,d of them of a table already loaded; target one a table",
        run.calls.of("LOAD_TABLE"),
        loadedTwice);
    result.target(readTwice == 0, "%,d manifests or lists read again; target none", readTwice);
    double forced = (double) tables / READ_SHARE;
    result.target(
        run.seconds / 60 <= 1.2 * forced,
        "%.1f minutes, where the loads alone force %.1f; target 20%% more at most",
        run.seconds / 60,
        forced);
    job.report(result);
  }

  void vacuum() {
    UntidyTables untidy = new UntidyTables(bench, site, tables - 1, NAMESPACES);
    SparkSession session = site.session(Side.LAKERAIL);
    startQuota();

    Run run = time(session, VacuumRows.STATEMENT);

    untidy.expectClean(untidy.names);
    result.show("Lakerail", new Runs(List.of(run)));
    result.target(
        run.seconds <= 15 * 60,
        "%.1f minutes, where the loads alone force %.1f; target 15 at most",
        run.seconds / 60,
        (double) tables / READ_SHARE);
    job.report(result);
  }

  /**
   * In a catalog this large the procedures commit the expiry, and leave the files to VACUUM. A
   * sample stands for all the tables, since stock's loop would take hours.
   */
  void expire() {
    VacuumRows.warmUpProcedures(bench);
    int sample = VacuumRows.STOCK_SAMPLE;
    fill(3 * sample);
    UntidyTables untidy = new UntidyTables(bench, site, 3 * sample, NAMESPACES);
    List<String> firstTables = untidy.names.subList(0, sample);
    List<String> laterTables = untidy.names.subList(sample, 2 * sample);
    List<String> stockTables = untidy.names.subList(2 * sample, 3 * sample);
    SparkSession stockSession = site.session(Side.STOCK);
    SparkSession session = site.session(Side.LAKERAIL);
    startQuota();

    // The first calls find out that the catalog is too large, which a loop pays for only once.
    Run first = time(() -> UntidyTables.loop(session, firstTables));
    Run later = time(() -> UntidyTables.loop(session, laterTables));

    untidy.expectDeferred(firstTables);
    untidy.expectDeferred(laterTables);
    result.show("Lakerail, the first " + sample + " tables", new Runs(List.of(first)));
    result.show("Lakerail, the next " + sample + " tables", new Runs(List.of(later)));
    if (bench.options.measuresStock()) {
      Run stock = time(() -> UntidyTables.loop(stockSession, stockTables));
      untidy.expectClean(stockTables);
      result.show("stock, " + sample + " tables", new Runs(List.of(stock)));
      // A sample is over before it has spent the read share, which a whole loop has to keep to.
      long reads = later.calls.of("LOAD_TABLE", "LOAD_NAMESPACE", "LIST_TABLES", "LIST_NAMESPACES");
      double paced = Math.max(later.seconds, 60.0 * reads / READ_SHARE);
      result.target(
          paced <= stock.seconds,
          "%.2f s a table (%.2f s at the read share's pace) against stock's %.2f s, both"
              + " timed on a sample of %d tables from %d threads; target no slower",
          later.seconds / sample,
          paced / sample,
          stock.seconds / sample,
          sample,
          UntidyTables.LOOP_THREADS);
    }
    job.report(result);
  }

  void audit() {
    fill(0);
    for (int i = 0; i < ABANDONED_FOLDERS; i++) {
      site.write("n" + i + ".abandoned", Shape.SMALL);
    }
    bench.clock.skip(Duration.ofDays(2));
    SparkSession session = site.session(Side.LAKERAIL);
    startQuota();
    List<String> kinds = new ArrayList<>();

    Run run =
        bench.clock.beside(
            job,
            () ->
                bench.time(
                    () ->
                        Sessions.sql(session, "AUDIT CATALOG lake")
                            .forEach(row -> kinds.add(row.getString(0)))));

    Bench.expect(
        kinds.equals(Collections.nCopies(ABANDONED_FOLDERS, "abandoned_folder")),
        "The audit found " + kinds);
    result.show("Lakerail", new Runs(List.of(run)));
    result.note(
        "%.1f minutes, where the loads alone force %.1f",
        run.seconds / 60, (double) tables / READ_SHARE);
    job.report(result);
  }

  /** From here on the quotas hold, and the read share is unspent. */
  private void startQuota() {
    bench.clock.skip(Duration.ofMinutes(1));
    site.limit(READ_QUOTA, CATALOG_REQUEST_QUOTA);
  }

  /** Plants small tables, up to the fleet's size less those that the row plants itself. */
  private void fill(int others) {
    site.plant("t", Math.max(0, tables - 1 - others), NAMESPACES, Shape.SMALL);
  }

  private Run time(SparkSession session, String statement) {
    return time(() -> Sessions.sql(session, statement));
  }

  private Run time(Runnable work) {
    return bench.clock.beside(job, () -> bench.time(work));
  }

  private Run deferredPurge(SparkSession session, String table) {
    long before = site.objectsOf(table);
    Run run = time(session, PurgeRows.statement(table));
    Bench.expect(
        run.calls.of("DROP_TABLE") == 1 && site.objectsOf(table) == before,
        "The purge was not deferred.");
    return run;
  }
}
