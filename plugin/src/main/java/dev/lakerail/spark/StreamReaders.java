package dev.lakerail.spark;

import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import java.lang.StackWalker.StackFrame;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.SparkContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches the refreshes that Iceberg's streaming source makes of one table. The source is not
 * public and has no hook, so it is known by its thread and its stack. Thread-safe.
 */
final class StreamReaders {
  private static final Logger LOG = LoggerFactory.getLogger(StreamReaders.class);

  /** Spark sets these on a stream's thread. */
  static final String QUERY_ID = "sql.streaming.queryId";

  private static final String BATCH_ID = "streaming.sql.batchId";

  /** Under 20 loads a minute. With no trigger interval, Spark would ask again after 10 ms. */
  private static final Duration IDLE_INTERVAL = Duration.ofMillis(3200);

  private final String table;
  private final SparkContext spark;

  /** For each stream, the batch that it had last run when it last looked, and when that was. */
  private final Map<Thread, Map.Entry<String, Instant>> lastLooks =
      Collections.synchronizedMap(new WeakHashMap<>());

  StreamReaders(String table, SparkContext spark) {
    this.table = table;
    this.spark = spark;
  }

  /** Does the refresh. An idle stream first waits, so that it is never given an old state. */
  TableMetadata refresh(Supplier<TableMetadata> refresh) {
    String step = spark.getLocalProperty(QUERY_ID) == null ? "" : stepOfSource();
    if (step.equals("latestOffset")) {
      waitIfIdle();
    }
    TableMetadata latest = refresh.get();
    if (step.equals("initialOffset")) {
      warnOfMissedRows(latest);
    }
    return latest;
  }

  private static String stepOfSource() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(12)
                    .filter(
                        frame ->
                            frame.getClassName().startsWith("org.apache.iceberg.spark.source."))
                    .map(StackFrame::getMethodName)
                    .findFirst()
                    .orElse(""));
  }

  /** A stream that has run a batch since its last look may have a backlog, and does not wait. */
  private void waitIfIdle() {
    String batch = String.valueOf(spark.getLocalProperty(BATCH_ID));
    Map.Entry<String, Instant> last = lastLooks.get(Thread.currentThread());
    if (last != null && last.getKey().equals(batch)) {
      Duration wait = IDLE_INTERVAL.minus(Time.SYSTEM.since(last.getValue()));
      try {
        if (!wait.isNegative() && wait.compareTo(IDLE_INTERVAL) <= 0) {
          Time.SYSTEM.sleep(wait);
        }
      } catch (InterruptedException e) {
        // Spark stops a stream in this way, and expects this very exception.
        ExceptionUtils.rethrow(e);
      }
    }
    lastLooks.put(Thread.currentThread(), Map.entry(batch, Instant.now()));
  }

  private void warnOfMissedRows(TableMetadata metadata) {
    if (metadata.currentSnapshot() == null) {
      return;
    }
    Snapshot oldest =
        SnapshotUtil.oldestAncestorOf(metadata.currentSnapshot().snapshotId(), metadata::snapshot);
    Map<String, String> summary = Objects.requireNonNullElse(oldest.summary(), Map.of());
    long missed = PropertyUtil.propertyAsLong(summary, SnapshotSummary.TOTAL_RECORDS_PROP, 0);
    if (DataOperations.APPEND.equals(oldest.operation())) {
      missed -= PropertyUtil.propertyAsLong(summary, SnapshotSummary.ADDED_RECORDS_PROP, 0);
    }
    if (oldest.parentId() != null && missed > 0) {
      LOG.warn(
          "A new stream is starting to read {}, and will miss {} whose snapshots have expired. If"
              + " you need them, copy the table as of snapshot {} with a batch query, and start the"
              + " stream with a new checkpoint and the option stream-from-timestamp={}.",
          table,
          Text.count(missed, "row"),
          metadata.currentSnapshot().snapshotId(),
          metadata.currentSnapshot().timestampMillis() + 1);
    }
  }
}
