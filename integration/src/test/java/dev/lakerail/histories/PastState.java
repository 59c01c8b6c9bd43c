package dev.lakerail.histories;

import dev.lakerail.guard.history.RestorePoint;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/** What a RESTORE asks for: a time, or else a snapshot. */
final class PastState {
  final Long millis;
  final long snapshotId;
  final boolean schemaOnly;
  final boolean fromStorage;

  PastState(Long millis, long snapshotId, boolean schemaOnly, boolean fromStorage) {
    this.millis = millis;
    this.snapshotId = snapshotId;
    this.schemaOnly = schemaOnly;
    this.fromStorage = fromStorage;
  }

  /** The states in a table's metadata log and its present one, oldest first. */
  static List<TableMetadata> statesOf(TableMetadata table, Model model) {
    List<TableMetadata> states =
        table.previousFiles().stream()
            .map(entry -> model.metadata(entry.file()))
            .collect(Collectors.toCollection(ArrayList::new));
    states.add(table);
    return states;
  }

  /** Queries go by the snapshot log, whose times come before the service's own. */
  static long timeOf(List<TableMetadata> states, int index) {
    TableMetadata state = states.get(index);
    Snapshot before = index == 0 ? null : states.get(index - 1).currentSnapshot();
    return state.currentSnapshot() == null || Objects.equals(state.currentSnapshot(), before)
        ? state.lastUpdatedMillis()
        : Iterables.getLast(state.snapshotLog()).timestampMillis();
  }

  /** The metadata of that time, or the last that has that snapshot. Null if there is none. */
  TableMetadata in(TableMetadata table, Model model) {
    List<TableMetadata> states = statesOf(table, model);
    for (int i = states.size() - 1; i >= 0; i--) {
      if (millis == null
          ? states.get(i).snapshot(snapshotId) != null
          : timeOf(states, i) <= millis) {
        return states.get(i);
      }
    }
    return null;
  }

  Snapshot snapshotIn(TableMetadata then) {
    return millis == null ? then.snapshot(snapshotId) : then.currentSnapshot();
  }

  RestorePoint point() {
    RestorePoint point =
        millis == null
            ? RestorePoint.version(Long.toString(snapshotId))
            : RestorePoint.time(Instant.ofEpochMilli(millis));
    return schemaOnly ? point.schemaOnly() : point;
  }
}
