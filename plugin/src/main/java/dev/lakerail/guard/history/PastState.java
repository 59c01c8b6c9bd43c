package dev.lakerail.guard.history;

import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** The state that a RESTORE has chosen. */
public final class PastState {
  /** The table's metadata, or the older file that still has the state's snapshot. */
  public final TableMetadata metadata;

  final RestorePoint point;
  final TableState state;

  PastState(RestorePoint point, TableState state, TableMetadata metadata) {
    this.point = point;
    this.state = state;
    this.metadata = metadata;
  }

  /** The snapshot whose rows come back. Empty for no rows, and if only the schema comes back. */
  public Optional<Snapshot> rows() {
    return point.schemaOnly ? Optional.empty() : Optional.ofNullable(state.snapshot);
  }
}
