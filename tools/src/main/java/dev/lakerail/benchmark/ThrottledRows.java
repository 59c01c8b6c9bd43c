package dev.lakerail.benchmark;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/** A PURGE on a bucket that takes as many writes as a new one does, beside a job that writes. */
final class ThrottledRows {
  private static final int WRITES_PER_SECOND = 1_000;
  private static final long INSERT_PAUSE_MILLIS = 500;

  private final Bench bench;
  private final Result result;

  ThrottledRows(Bench bench) {
    this.bench = bench;
    this.result = bench.result;
  }

  void purge() {
    if (bench.options.measuresStock()) {
      Purge stock = new Purge(Side.STOCK);
      result.show("stock", new Runs(List.of(stock.run)));
      result.note(
          "stock left %,d of %,d files behind, and %d of %d inserts beside it failed",
          stock.left, stock.objects, stock.failedInserts, stock.inserts);
    }
    Purge lakerail = new Purge(Side.LAKERAIL);
    result.show("Lakerail", new Runs(List.of(lakerail.run)));
    double floor = (double) lakerail.objects / WRITES_PER_SECOND;
    result.target(
        lakerail.run.seconds <= 1.2 * floor,
        "%.1f s, %.2f times the %.1f s that the limit forces; target 1.2 at most",
        lakerail.run.seconds,
        lakerail.run.seconds / floor,
        floor);
    result.target(lakerail.left == 0, "%,d files left behind; target none", lakerail.left);
    result.target(
        lakerail.inserts > 0 && lakerail.failedInserts == 0,
        "%d of %d inserts beside it failed; target none",
        lakerail.failedInserts,
        lakerail.inserts);
  }

  /** One side's purge, which has run when the constructor returns. */
  private final class Purge {
    final long objects;
    final long left;
    final Run run;

    // Written by the writer's thread, and read once it has ended.
    int inserts;
    int failedInserts;

    Purge(Side side) {
      Site site = bench.usualSite();
      String table = site.plant("target", Shape.ofFiles(bench.options.size(100_000)));
      this.objects = site.objectsOf(table);
      SparkSession session = site.session(side);
      SparkSession writer = site.session(side);
      Sessions.sql(writer, "CREATE TABLE n0.events USING iceberg AS SELECT 0 AS id");
      bench.admin.post(
          "bucket?writes-per-second=" + WRITES_PER_SECOND + "&bucket=" + site.bucket(), "");

      CountDownLatch purged = new CountDownLatch(1);
      CompletableFuture<Void> writing =
          CompletableFuture.runAsync(() -> insertUntil(purged, writer));
      try {
        this.run = bench.time(() -> Sessions.sql(session, PurgeRows.statement(table)));
      } finally {
        purged.countDown();
        writing.join();
      }

      this.left = site.objectsOf(table);
      Bench.expect(
          Sessions.sql(writer, "SELECT count(*) FROM n0.events").get(0).getLong(0)
              >= 1 + inserts - failedInserts,
          "An insert was lost.");
    }

    private void insertUntil(CountDownLatch purged, SparkSession writer) {
      while (!Uninterruptibles.awaitUninterruptibly(
          purged, INSERT_PAUSE_MILLIS, TimeUnit.MILLISECONDS)) {
        inserts++;
        try {
          Sessions.sql(writer, "INSERT INTO n0.events VALUES (1)");
        } catch (Exception e) {
          // Exception, since Spark throws checked ones undeclared.
          LoggerFactory.getLogger(ThrottledRows.class).warn("An insert failed.", e);
          failedInserts++;
        }
      }
    }
  }
}
