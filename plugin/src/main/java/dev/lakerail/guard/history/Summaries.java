package dev.lakerail.guard.history;

import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.files.StoragePaths;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.jspecify.annotations.Nullable;

/** What a snapshot's summary says about who made it, and why. */
final class Summaries {
  /** The id of the snapshot whose rows a RESTORE brought back, or {@link #EMPTY}. */
  static final String RESTORE = "lakerail.restore";

  static final String EMPTY = "empty";

  /** The ids of the commits that a REVERT undid. Empty if it did so by restoring a state. */
  static final String REVERT = "lakerail.revert";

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

  static boolean isRevert(@Nullable Snapshot snapshot) {
    return get(snapshot, REVERT) != null;
  }

  static boolean isUndo(Snapshot snapshot) {
    return isRevert(snapshot) || get(snapshot, RESTORE) != null;
  }

  static String ids(List<Snapshot> snapshots) {
    return snapshots.stream()
        .map(snapshot -> Long.toString(snapshot.snapshotId()))
        .collect(Collectors.joining(","));
  }

  static List<Long> reverted(Snapshot revert) {
    return Splitter.on(',')
        .omitEmptyStrings()
        .splitToList(Objects.requireNonNull(get(revert, REVERT)))
        .stream()
        .map(Long::valueOf)
        .collect(Collectors.toList());
  }

  /** Whether the snapshot came with the table's first metadata file, as from CREATE … AS SELECT. */
  static boolean created(TableMetadata table, Snapshot snapshot) {
    Optional<TableMetadata.MetadataLogEntry> first = table.previousFiles().stream().findFirst();
    return StoragePaths.metadataVersion(
                first
                    .map(TableMetadata.MetadataLogEntry::file)
                    .orElse(table.metadataFileLocation()))
            == 0
        && snapshot.sequenceNumber() == 1
        && first.map(entry -> snapshot.timestampMillis() <= entry.timestampMillis()).orElse(true);
  }

  /** As in "the delete 4711 of application app-1". */
  static String describe(Snapshot snapshot) {
    String application = applicationId(snapshot);
    return "the "
        + Changes.operation(snapshot)
        + " "
        + snapshot.snapshotId()
        + (application == null ? "" : " of application " + application);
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
