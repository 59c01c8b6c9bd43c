package dev.lakerail.spark;

import dev.lakerail.common.Engine;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.iceberg.util.SerializableFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaSparkContext;

/** Spark, as the guards see it. */
final class SparkEngine implements Engine {
  private static final String JOB_DESCRIPTION = "spark.job.description";

  private final JavaSparkContext spark;
  private final AtomicInteger jobsOnExecutors = new AtomicInteger();
  private final Set<String> connectedUsers = ConcurrentHashMap.newKeySet();

  SparkEngine(SparkContext spark) {
    this.spark = JavaSparkContext.fromSparkContext(spark);
  }

  /**
   * On a gateway, the connected user. A guard's worker thread has none, and gets the session's user
   * if the session has had only one.
   */
  @Override
  public String user() {
    return connectedUser().orElseGet(spark::sparkUser);
  }

  @Override
  public Optional<String> connectedUser() {
    List<String> seen = List.copyOf(connectedUsers);
    return noteConnectedUser()
        .or(() -> seen.size() == 1 ? Optional.of(seen.get(0)) : Optional.empty());
  }

  private Optional<String> noteConnectedUser() {
    Optional<String> user = ConnectedUser.find(spark.sc());
    user.ifPresent(connectedUsers::add);
    return user;
  }

  @Override
  public String applicationId() {
    return spark.sc().applicationId();
  }

  /** A job with no partitions takes no executor, and is listed on the UI's first page. */
  @Override
  public void showProgress(String line) {
    described(line, () -> spark.emptyRDD().count());
  }

  @Override
  public <T> T cancellable(String activity, Supplier<T> work) {
    noteConnectedUser();
    CancelWatch watch = CancelWatch.start(spark, activity, () -> jobsOnExecutors.get() > 0);
    try (watch) {
      return work.get();
    }
  }

  @Override
  public boolean isStreaming() {
    return spark.getLocalProperty(StreamReaders.QUERY_ID) != null;
  }

  @Override
  public boolean hasExecutors() {
    return !spark.isLocal();
  }

  @Override
  public <T extends Serializable, R> List<R> onExecutors(
      String activity, List<T> inputs, SerializableFunction<T, R> work) {
    jobsOnExecutors.incrementAndGet();
    try {
      return described(
          activity, () -> spark.parallelize(inputs, inputs.size()).map(work::apply).collect());
    } catch (Exception e) {
      // Spark throws a checked exception undeclared, which would stop all of a VACUUM's tables.
      if (e instanceof SparkException && !CancelWatch.isCancellation(e)) {
        throw new IllegalStateException("Spark's job failed: " + e.getMessage(), e);
      }
      throw e;
    } finally {
      jobsOnExecutors.decrementAndGet();
    }
  }

  private <T> T described(String description, Supplier<T> job) {
    String before = spark.getLocalProperty(JOB_DESCRIPTION);
    spark.setJobDescription(description);
    try {
      return job.get();
    } finally {
      spark.setJobDescription(before);
    }
  }
}
