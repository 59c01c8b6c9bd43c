package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.emulator.Call;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.SparkJob;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.Table;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A scan that is too much for a moment, or for one driver. */
class LongScanIT extends Scene {
  @Test
  void showsItsProgressInTheLogAndAsSparkJobs() {
    other.create("s.quick");
    other.create("s.slow");
    JobNames jobs = new JobNames();
    spark.spark().sparkContext().addSparkListener(jobs);
    // The slow table answers only once progress has been shown, however long that takes.
    service
        .when(request -> request.is(Call.LOAD_TABLE) && request.table().equals("slow"))
        .before(
            request -> {
              clock.sleep(Duration.ofSeconds(30));
              jobs.first.orTimeout(1, TimeUnit.MINUTES).join();
            });

    spark.sql("AUDIT CATALOG lake");

    spark.spark().sparkContext().removeSparkListener(jobs);
    assertThat(jobs.first.join())
        .matches("Lakerail: loading tables: (0 of 2|1 of 2, about \\d+ s left)");
    assertThat(logs.from("dev.lakerail.common.Progress")).contains(jobs.first.join());
  }

  @Tag("core")
  @Test
  void cancellingItsJobGroupStopsASweepAndLeavesTheTableRestorable() {
    other.create("s.t", 1);
    other.create("s.slow");
    spark.sql("DROP TABLE s.t");
    SparkContext context = spark.spark().sparkContext();
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    SparkListener stopButton =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            if (job.properties()
                .getProperty("spark.job.description", "")
                .contains("a sweep is running")) {
              context.cancelJobGroup("cell");
              cancelled.complete(null);
            }
          }
        };
    context.addSparkListener(stopButton);
    // The scan is stuck waiting for its read share, as on a large catalog.
    clock.close();
    Session starved = sessionWith("lakerail.guard.reads-per-minute", "8");

    context.setJobGroup("cell", "a notebook's cell", false);
    Throwable failure = catchThrowable(() -> starved.sql("PURGE DROPPED TABLE s.t"));
    context.clearJobGroup();
    context.removeSparkListener(stopButton);

    assertThat(cancelled).isCompleted();
    assertThat(failure).hasMessageContaining("LAKERAIL_CANCELLED");
    assertThat(Thread.interrupted()).isFalse();
    assertThat(logs.from("dev.lakerail.audit"))
        .last()
        .asString()
        .contains("\"sweep\"", "\"cancelled\"");
    assertThat(trash()).containsExactly("s.t dropped");
    spark.sql("UNDROP TABLE s.t");
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @Tag("slow")
  @Test
  void readsManifestsOnExecutorsAndFindsTheSameBorrower() {
    Table lender = other.create("s.t", 1);
    OtherClient.borrow(other.create("o.by", 2, 3), lender);
    Table twin = other.create("s.twin", 1);
    Set<String> lent = objects(lender);

    String output =
        SparkJob.onBareSpark()
            .jars(Build.allJar())
            .conf(lake.lakerail().with("lakerail.guard.executor-manifests", "1").conf())
            .conf("spark.master", "local-cluster[1,1,1024]")
            .conf("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .run(Purges.class)
            .succeeded()
            .output();

    assertThat(output)
        .contains("job: Lakerail: reading 4 manifests", "table lake.o.by reads 1 of its files");
    assertThat(objects(lender)).isEqualTo(lent);
    assertThat(objects(twin)).isEmpty();
  }

  private static final class JobNames extends SparkListener {
    private final CompletableFuture<String> first = new CompletableFuture<>();

    @Override
    public void onJobStart(SparkListenerJobStart job) {
      first.complete(job.properties().getProperty("spark.job.description"));
    }
  }

  public static final class Purges {
    private Purges() {}

    public static void main(String[] args) throws Exception {
      try (SparkSession spark = SparkSession.builder().getOrCreate()) {
        JobNames jobs = new JobNames();
        spark.sparkContext().addSparkListener(jobs);
        try {
          spark.sql("DROP TABLE s.t PURGE");
        } catch (RuntimeException e) {
          System.out.println(e.getMessage());
        }
        spark.sql("DROP TABLE s.twin PURGE");
        System.out.println("job: " + jobs.first.getNow("none"));
      }
    }
  }
}
