package dev.lakerail.guard.files;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * How far each streaming sink has written, as it finds out itself: from the newest ancestor whose
 * summary has its keys. This knows Spark's, Flink's and Kafka Connect's sinks.
 */
public final class SinkPositions {
  /** For this long after its last commit, a sink may start again and must find its position. */
  public static final Duration LIFETIME = Duration.ofDays(90);

  /** In a snapshot that carries a position forward: the time of the sink's own commit. */
  private static final String COMMITTED_AT = "lakerail.sink-committed-at";

  private static final String SPARK_QUERY = "spark.sql.streaming.queryId";
  private static final String SPARK_EPOCH = "spark.sql.streaming.epochId";
  private static final String FLINK_JOB = "flink.job-id";
  private static final String FLINK_OPERATOR = "flink.operator-id";
  private static final String FLINK_CHECKPOINT = "flink.max-committed-checkpoint-id";
  private static final String KAFKA_OFFSETS = "kafka.connect.offsets.";

  /** A sink is known by the summary entries that say that it has written nothing yet. */
  private final Map<Map<String, String>, Map<String, String>> bySink = new LinkedHashMap<>();

  private final Map<Map<String, String>, Long> committedAt = new HashMap<>();

  public static SinkPositions of(TableMetadata table, SnapshotRef branch) {
    return new SinkPositions(SnapshotUtil.ancestorsOf(branch.snapshotId(), table::snapshot));
  }

  /** Whether Spark's streaming sink made the snapshot. One that carries a position is a replace. */
  public static boolean isSparkBatch(Snapshot snapshot) {
    return snapshot.summary() != null
        && snapshot.summary().containsKey(SPARK_EPOCH)
        && !DataOperations.REPLACE.equals(snapshot.operation());
  }

  /** When a sink reached the position in a snapshot, which may have been carried there later. */
  public static long committedAt(Snapshot snapshot) {
    String carried = snapshot.summary() == null ? null : snapshot.summary().get(COMMITTED_AT);
    return NumberUtils.toLong(carried, snapshot.timestampMillis());
  }

  public SinkPositions(Iterable<Snapshot> newestFirst) {
    for (Snapshot snapshot : newestFirst) {
      Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
      add(summary, SPARK_EPOCH, "-1", SPARK_QUERY);
      add(summary, FLINK_CHECKPOINT, "-1", FLINK_JOB, FLINK_OPERATOR);
      summary.keySet().stream()
          .filter(key -> key.startsWith(KAFKA_OFFSETS))
          .forEach(key -> add(summary, key, "{}"));
      if (committedAt.size() < bySink.size()) {
        long time = committedAt(snapshot);
        bySink.keySet().forEach(sink -> committedAt.putIfAbsent(sink, time));
      }
    }
  }

  private void add(Map<String, String> summary, String positionKey, String start, String... names) {
    if (summary.containsKey(positionKey)) {
      Map<String, String> position = new HashMap<>(summary);
      position.keySet().removeIf(key -> !key.equals(positionKey) && !List.of(names).contains(key));
      Map<String, String> sink = new HashMap<>(position);
      sink.put(positionKey, start);
      bySink.putIfAbsent(sink, position);
    }
  }

  /** For each sink that is elsewhere in {@code wanted}, the summary entries that put it there. */
  public List<Map<String, String>> stepsTo(SinkPositions wanted) {
    return Stream.concat(bySink.keySet().stream(), wanted.bySink.keySet().stream())
        .distinct()
        .filter(sink -> !positionOf(sink).equals(wanted.positionOf(sink)))
        .map(wanted::positionOf)
        .collect(Collectors.toList());
  }

  /**
   * The summary entries of each living sink that {@code after} lacks, the latest to commit first.
   */
  public List<Map<String, String>> lostIn(SinkPositions after, Instant now) {
    return living(now)
        .filter(sink -> !after.bySink.containsKey(sink.getKey()))
        .map(
            sink ->
                RESTUtil.merge(
                    positionOf(sink.getKey()), Map.of(COMMITTED_AT, sink.getValue().toString())))
        .collect(Collectors.toList());
  }

  /** When each of Flink's living sinks last committed, in epoch milliseconds. */
  public List<Long> flinkCommitTimes(Instant now) {
    return living(now)
        .filter(sink -> sink.getKey().containsKey(FLINK_CHECKPOINT))
        .map(Map.Entry::getValue)
        .collect(Collectors.toList());
  }

  private Stream<Map.Entry<Map<String, String>, Long>> living(Instant now) {
    return committedAt.entrySet().stream()
        .filter(sink -> sink.getValue() > now.minus(LIFETIME).toEpochMilli())
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()));
  }

  private Map<String, String> positionOf(Map<String, String> sink) {
    return bySink.getOrDefault(sink, sink);
  }
}
