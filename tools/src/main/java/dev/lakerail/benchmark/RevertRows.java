package dev.lakerail.benchmark;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Undoing one job in many tables. Stock Iceberg has no such statements to compare with. */
final class RevertRows {
  private static final Map<String, String> NO_READ_SHARE =
      Map.of("lakerail.guard.reads-per-minute", "1000000000");

  private final Bench bench;

  RevertRows(Bench bench) {
    this.bench = bench;
  }

  void revert() {
    // So that no figure includes the loading of classes.
    listAndRevert(9);
    int tables = bench.options.size(300);
    int touched = tables / 3;
    List<Run> runs = listAndRevert(tables);
    Run list = runs.get(0);
    Run revert = runs.get(1);
    bench.result.show("DESCRIBE HISTORY IN", new Runs(List.of(list)));
    bench.result.show("REVERT APPLICATION", new Runs(List.of(revert)));
    bench.result.target(list.seconds <= 10, "listed in %.1f s; target 10 at most", list.seconds);
    bench.result.target(
        revert.seconds <= 20, "reverted in %.1f s; target 20 at most", revert.seconds);
    long calls = revert.calls.of("LOAD_TABLE", "COMMIT_TABLE");
    bench.result.target(
        calls <= tables + 2L * touched,
        "%d loads and commits; target %d at most",
        calls,
        tables + 2 * touched);
  }

  /** The job is this application, which empties every third table. */
  private List<Run> listAndRevert(int count) {
    Site site = bench.emptySite();
    List<String> touched = site.plant("t", count, 2, Shape.SMALL).subList(0, count / 3);
    SparkSession session = site.session(Side.LAKERAIL, NO_READ_SHARE);
    Instant start = Instant.now();
    touched.forEach(table -> Sessions.sql(session, "DELETE FROM " + table));
    String list = "DESCRIBE HISTORY IN lake SINCE '" + start + "'";
    String revert = "REVERT APPLICATION '" + session.sparkContext().applicationId() + "' IN lake";

    Run listing =
        bench.time(
            () ->
                Bench.expect(
                    Sessions.sql(session, list).size() == touched.size(), "The list is wrong."));
    Run reverting =
        bench.time(
            () -> {
              long whole =
                  Sessions.sql(session, revert).stream()
                      .filter(row -> row.<Long>getAs("records") == Shape.SMALL.files())
                      .count();
              Bench.expect(whole == touched.size(), "Not every table has its rows back.");
            });
    return List.of(listing, reverting);
  }
}
