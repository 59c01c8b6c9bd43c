package dev.lakerail.benchmark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;

/** The clean-up of one table that has very many files, or very many orphans. */
final class LargeTableRows {
  private static final int MEGABYTES = 512;
  private static final int STREAMED_SAMPLE = 20_000;

  private final Bench bench;
  private final Result result;

  LargeTableRows(Bench bench) {
    this.bench = bench;
    this.result = bench.result;
  }

  void vacuum() {
    vacuum(new SparkListener() {});
  }

  void vacuumOnCluster() {
    // Only tasks that return a manifest's paths count: the statement's own are far smaller.
    long leastBytes = 10_000;
    Map<String, Integer> tasks = new ConcurrentHashMap<>();
    vacuum(
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            if (task.taskInfo().successful() && task.taskMetrics().resultSize() > leastBytes) {
              tasks.merge(task.taskInfo().executorId(), 1, Integer::sum);
            }
          }
        });
    result.target(
        tasks.size() == 2,
        "tasks that read manifests, for each executor: %s; target some on each of the two",
        tasks.values());
  }

  private void vacuum(SparkListener listener) {
    UntidyTables warmUp = new UntidyTables(bench, bench.emptySite(), 1, 1);
    Sessions.sql(warmUp.site.session(Side.LAKERAIL), "VACUUM TABLE " + warmUp.names.get(0));
    Shape shape = Shape.untidy(bench.options.size(900_000), bench.options.size(100_000));
    Site site = bench.usualSite();
    String table = plant(site, shape);
    long before = site.objectsOf(table);
    SparkSession session = site.session(Side.LAKERAIL);
    session.sparkContext().addSparkListener(listener);
    Heap heap = new Heap();

    Run run =
        heap.watchWithin(MEGABYTES, bench, () -> Sessions.sql(session, "VACUUM TABLE " + table));

    awaitListeners(session.sparkContext());
    // The expiry's commit adds a metadata file.
    expectLeft(site, table, before + 1 - shape.orphans - Shape.EXPIRED_FILES);
    Bench.expect(
        bench.admin.countObjects(site.location(table) + "/data/day=") == shape.files()
            && bench.admin.countObjects(site.location(table) + "/metadata/snap-") == 1,
        "The wrong files were deleted.");
    heap.report(result, run, MEGABYTES);
  }

  /** The driver takes results of 1,500 KB at most. A side that can't cope throws. */
  void streamedOrphans() {
    Shape shape = Shape.untidy(45, bench.options.size(30_000));
    Comparison calls =
        Comparison.of(
            bench.options,
            1,
            side -> {
              Site site = bench.usualSite();
              String table = plant(site, shape);
              long before = site.objectsOf(table);
              SparkSession session = site.session(side);
              String statement =
                  UntidyTables.removeOrphanFiles(table).replace(")", ", stream_results => true)");
              Run run =
                  bench.time(
                      () ->
                          Bench.expect(
                              Sessions.sql(session, statement).size()
                                  == Math.min(STREAMED_SAMPLE, shape.orphans),
                              side + " did not return a sample of the orphans."));
              expectLeft(site, table, before - shape.orphans);
              return run;
            });
    result.show("", calls);
    result.note("each run removed all %,d orphans, in a cold JVM", shape.orphans);
  }

  private static String plant(Site site, Shape shape) {
    String table = site.plant("target", shape);
    site.age(Shape.UNTIDY_AGE);
    return table;
  }

  private void expectLeft(Site site, String table, long objects) {
    Bench.expect(
        bench.admin.countObjects(site.location(table) + TableWriter.ORPHAN) == 0,
        "Orphans were left.");
    Bench.expect(
        site.objectsOf(table) == objects,
        site.objectsOf(table) + " objects are left, not " + objects + ".");
  }

  private static void awaitListeners(SparkContext spark) {
    try {
      spark.listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    }
  }
}
