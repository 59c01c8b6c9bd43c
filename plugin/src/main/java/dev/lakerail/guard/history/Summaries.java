package dev.lakerail.guard.history;

import dev.lakerail.guard.files.RestoreMarker;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.jspecify.annotations.Nullable;

/** What a snapshot's summary says about who made it, and why. */
final class Summaries {
  /** The id of the snapshot whose rows a RESTORE brought back, or "empty". */
  static final String RESTORE = "lakerail.restore";

  /** Marks a snapshot that only sets a sink's position, ahead of the one that changes the rows. */
  static final String SINK_STEP = "lakerail.sink-step";

  private static final List<String> APPLICATION_KEYS =
      List.of("spark.app.id", "app-id", "trino_query_id", "flink.job-id");

  private Summaries() {}

  static @Nullable String get(@Nullable Snapshot snapshot, String key) {
    return snapshot == null || snapshot.summary() == null ? null : snapshot.summary().get(key);
  }

  /** False for the kinds of snapshot that are never current. */
  static boolean mayBeState(Snapshot snapshot) {
    return !RestoreMarker.is(snapshot)
        && get(snapshot, SINK_STEP) == null
        && get(snapshot, SnapshotSummary.STAGED_WAP_ID_PROP) == null;
  }

  static @Nullable String applicationId(Snapshot snapshot) {
    return APPLICATION_KEYS.stream()
        .flatMap(key -> Stream.ofNullable(get(snapshot, key)))
        .findFirst()
        .orElse(null);
  }

  static Map<String, String> ofApplication(String id) {
    return Map.of(APPLICATION_KEYS.get(0), id);
  }
}
