package dev.lakerail.guard.files;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;

/**
 * How far each streaming sink has written, as it finds out itself: from the newest ancestor whose
 * summary has its keys. This knows Spark's, Flink's and Kafka Connect's sinks.
 */
public final class SinkPositions {
  private static final String SPARK_QUERY = "spark.sql.streaming.queryId";
  private static final String SPARK_EPOCH = "spark.sql.streaming.epochId";
  private static final String FLINK_JOB = "flink.job-id";
  private static final String FLINK_OPERATOR = "flink.operator-id";
  private static final String FLINK_CHECKPOINT = "flink.max-committed-checkpoint-id";
  private static final String KAFKA_OFFSETS = "kafka.connect.offsets.";

  /** A sink is known by the summary entries that say that it has written nothing yet. */
  private final Map<Map<String, String>, Map<String, String>> bySink = new LinkedHashMap<>();

  public SinkPositions(Iterable<Snapshot> newestFirst) {
    for (Snapshot snapshot : newestFirst) {
      Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
      add(summary, SPARK_EPOCH, "-1", SPARK_QUERY);
      add(summary, FLINK_CHECKPOINT, "-1", FLINK_JOB, FLINK_OPERATOR);
      summary.keySet().stream()
          .filter(key -> key.startsWith(KAFKA_OFFSETS))
          .forEach(key -> add(summary, key, "{}"));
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

  private Map<String, String> positionOf(Map<String, String> sink) {
    return bySink.getOrDefault(sink, sink);
  }
}
