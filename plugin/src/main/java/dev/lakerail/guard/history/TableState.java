package dev.lakerail.guard.history;

import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** What a RESTORE brings back: a table's rows, schema, partitioning and sort order. */
final class TableState {
  /** Null if the table had no current snapshot, and so no rows. */
  final @Nullable Snapshot snapshot;

  final Schema schema;

  // Both are null if no metadata file is left that says what they were.
  final @Nullable PartitionSpec spec;
  final @Nullable SortOrder order;

  /** Empty if no metadata file is left. Only those that name columns come back. */
  final Map<String, String> properties;

  TableState(
      @Nullable Snapshot snapshot,
      Schema schema,
      @Nullable PartitionSpec spec,
      @Nullable SortOrder order,
      Map<String, String> properties) {
    this.snapshot = snapshot;
    this.schema = schema;
    this.spec = spec;
    this.order = order;
    this.properties = properties;
  }

  static TableState of(TableMetadata metadata) {
    return new TableState(
        metadata.currentSnapshot(),
        metadata.schema(),
        metadata.spec(),
        metadata.sortOrder(),
        metadata.properties());
  }

  /** As much of a state as a snapshot tells. */
  static TableState of(Snapshot snapshot, TableMetadata metadata) {
    Schema schema =
        snapshot.schemaId() == null ? null : metadata.schemasById().get(snapshot.schemaId());
    return new TableState(
        snapshot, schema == null ? metadata.schema() : schema, null, null, Map.of());
  }

  TableState with(@Nullable Snapshot otherSnapshot) {
    return new TableState(otherSnapshot, schema, spec, order, properties);
  }

  @Nullable Long snapshotId() {
    return snapshot == null ? null : snapshot.snapshotId();
  }

  /** The records in data files, which includes those that delete files hide. */
  @Nullable Long records() {
    return snapshot == null ? Long.valueOf(0) : count("total-records");
  }

  @Nullable Long count(String summaryKey) {
    String value = Summaries.get(snapshot, summaryKey);
    return value != null && value.matches("\\d{1,18}") ? Long.valueOf(value) : null;
  }

  boolean hasSameSnapshot(TableState other) {
    return Objects.equals(snapshotId(), other.snapshotId());
  }

  // What is not known counts as unchanged.

  boolean hasSameSpec(TableState other) {
    return spec == null || other.spec == null || spec.compatibleWith(other.spec);
  }

  boolean hasSameOrder(TableState other) {
    return order == null || other.order == null || order.sameOrder(other.order);
  }

  boolean isSameAs(TableState other) {
    return hasSameSnapshot(other)
        && schema.sameSchema(other.schema)
        && hasSameSpec(other)
        && hasSameOrder(other);
  }
}
