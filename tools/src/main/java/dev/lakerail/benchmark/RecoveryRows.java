package dev.lakerail.benchmark;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/** Undoing a purge and a bad commit. Stock Iceberg has no such statements to compare with. */
final class RecoveryRows {
  private static final int BUCKET_WRITES_PER_SECOND = 1_000;
  private static final int MEGABYTES = 256;
  private static final int RESTORE_MEGABYTES = 512;

  private final Bench bench;

  /** One small run of each statement, so that no figure includes the loading of classes. */
  RecoveryRows(Bench bench) {
    this.bench = bench;
    bench.useSoftDelete();
    undrop(1_000, bench::time);
    Site site = bench.emptySite();
    String table = site.plant("warm", new Shape(20, 1, 50));
    SparkSession session = site.session(Side.LAKERAIL);
    Sessions.sql(session, statementOfState(session, table, 1));
  }

  void undropTenThousand() {
    int files = bench.options.size(10_000);
    Runs runs = Runs.of(bench.options.runs(1), () -> undrop(files, bench::time));
    bench.result.show("Lakerail", runs);
    double rate = files / runs.seconds();
    bench.result.target(rate >= 200, "%.0f files a second; target 200 or more", rate);
  }

  void undropHundredThousand() {
    Run tenth = undrop(bench.options.size(10_000), bench::time);
    AtomicReference<Heap> heap = new AtomicReference<>();
    Run large =
        undrop(
            bench.options.size(100_000),
            work -> {
              Heap watched = new Heap();
              heap.set(watched);
              return watched.watchWithin(MEGABYTES, bench, work);
            });
    bench.result.show("Lakerail", new Runs(List.of(large)));
    bench.result.show("Lakerail, a tenth of them", new Runs(List.of(tenth)));

    double used = Objects.requireNonNull(heap.get()).megabytesAboveIdle();
    Growth.holdTime(bench.result, large.seconds, tenth.seconds);
    bench.result.target(
        used <= MEGABYTES, "%.0f MB above idle; target %d at most", used, MEGABYTES);
  }

  void restore() {
    Runs runs = Runs.of(bench.options.runs(3), this::restoreOnce);
    bench.result.show("Lakerail", runs);
    bench.result.target(runs.seconds() <= 3, "%.2f s; target 3 at most", runs.seconds());
  }

  void restoreTenThousand() {
    Runs runs =
        Runs.of(bench.options.runs(3), () -> putBack(bench.options.size(10_000), bench::time));
    bench.result.show("Lakerail", runs);
    bench.result.target(runs.seconds() <= 5, "%.2f s; target 5 at most", runs.seconds());
  }

  void restoreMillion() {
    Heap heap = new Heap();
    Run run =
        putBack(
            bench.options.size(1_000_000),
            work -> heap.watchWithin(RESTORE_MEGABYTES, bench, work));
    heap.report(bench.result, run, RESTORE_MEGABYTES);
  }

  /** Empties a table by restoring its first state, and times the undo of that. */
  private Run putBack(int files, Function<Runnable, Run> timer) {
    Site site = bench.usualSite();
    Shape shape = Shape.ofFiles(files);
    String table = site.plant("target", shape);
    SparkSession session = site.session(Side.LAKERAIL);
    String undo =
        Sessions.sql(session, statementOfState(session, table, shape.commits)).get(0).getAs("undo");
    Bench.expect(records(session, table) == 0, "The table was not emptied.");

    Run run = timer.apply(() -> Sessions.sql(session, undo));

    String change = Sessions.sql(session, "DESCRIBE HISTORY " + table).get(0).getAs("change");
    Bench.expect(
        records(session, table) == shape.files() && change.endsWith("added"),
        "No new snapshot put the files back.");
    return run;
  }

  void history() {
    Runs runs = Runs.of(bench.options.runs(3), this::historyOnce);
    bench.result.show("Lakerail", runs);
    bench.result.target(runs.seconds() <= 1, "%.2f s; target 1 at most", runs.seconds());
  }

  /** The bucket takes as many writes as a new one does. */
  private Run undrop(int files, Function<Runnable, Run> timer) {
    Site site = bench.usualSite();
    String table = site.plant("target", Shape.ofFiles(files));
    long objects = site.objectsOf(table);
    SparkSession session = site.session(Side.LAKERAIL);
    Sessions.sql(session, PurgeRows.statement(table));
    Bench.expect(site.objectsOf(table) == 0, "The purge left objects.");
    bench.admin.post(
        "bucket?writes-per-second=" + BUCKET_WRITES_PER_SECOND + "&bucket=" + site.bucket(), "");

    Run run = timer.apply(() -> Sessions.sql(session, "UNDROP TABLE " + table + " FROM STORAGE"));

    Bench.expect(site.objectsOf(table) == objects, "Not every object came back.");
    Bench.expect(records(session, table) == Shape.ofFiles(files).files(), "The table is not back.");
    return run;
  }

  /** Undoes the last of eleven commits, so that the restored state has all the files to check. */
  private Run restoreOnce() {
    int filesPerCommit = Math.max(1, bench.options.size(10_000) / 10);
    Site site = bench.usualSite();
    String table = site.plant("target", new Shape(11, 1, filesPerCommit));
    SparkSession session = site.session(Side.LAKERAIL);
    String statement = statementOfState(session, table, 1);

    Run run = bench.time(() -> Sessions.sql(session, statement));

    Bench.expect(records(session, table) == 10L * filesPerCommit, "The table was not restored.");
    return run;
  }

  private Run historyOnce() {
    int commits = 100;
    Site site = bench.usualSite();
    String table = site.plant("target", new Shape(commits, 1, 1));
    SparkSession session = site.session(Side.LAKERAIL);
    return bench.time(
        () ->
            Bench.expect(
                Sessions.sql(session, "DESCRIBE HISTORY " + table).size() == commits + 1,
                "The history is incomplete."));
  }

  private static String statementOfState(SparkSession session, String table, int commitsAgo) {
    return Sessions.sql(session, "DESCRIBE HISTORY " + table).get(commitsAgo).getAs("statement");
  }

  private static long records(SparkSession session, String table) {
    return Sessions.sql(session, "DESCRIBE HISTORY " + table).get(0).<Long>getAs("records");
  }
}
