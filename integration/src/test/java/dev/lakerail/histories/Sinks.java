package dev.lakerail.histories;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** The positions that Spark's streaming sinks keep in snapshots' summaries. */
final class Sinks {
  private static final String QUERY = "spark.sql.streaming.queryId";
  private static final String EPOCH = "spark.sql.streaming.epochId";

  private Sinks() {}

  /** It is so long that a handful of batches pass the smallest budget for a table's metadata. */
  static Map<String, String> summaryOfBatch(String query, int epoch) {
    return Map.of(QUERY, query, EPOCH, Integer.toString(epoch), "padding", "x".repeat(1500));
  }

  /** What each sink finds when it starts again: it walks up the parents until one is missing. */
  static Map<String, String> positions(TableMetadata table, Snapshot head) {
    return positions(table::snapshot, head);
  }

  static Map<String, String> positions(Function<Long, Snapshot> snapshots, Snapshot head) {
    Map<String, String> epochs = new TreeMap<>();
    if (head != null) {
      for (Snapshot snapshot : SnapshotUtil.ancestorsOf(head.snapshotId(), snapshots)) {
        if (snapshot.summary().containsKey(EPOCH)) {
          epochs.putIfAbsent(snapshot.summary().get(QUERY), snapshot.summary().get(EPOCH));
        }
      }
    }
    // That is where a sink starts.
    epochs.values().removeIf("-1"::equals);
    return epochs;
  }
}
