package dev.lakerail.guard.history;

import dev.lakerail.guard.files.StoragePaths;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;

/** A table's metadata, commit by commit. Commit n is made n seconds after {@link #START}. */
final class Commits {
  static final Instant START = Instant.parse("2020-01-01T00:00:00Z");
  static final Schema ORDERS =
      new Schema(
          Types.NestedField.optional(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "day", Types.StringType.get()));

  /** The state in each metadata file, in the order of the commits. */
  final Map<String, Timeline.Logged> files = new LinkedHashMap<>();

  TableMetadata current;

  /** How long after a snapshot was made the service stamps its commit. */
  long delayMillis;

  Commits(Map<String, String> properties) {
    store(
        TableMetadata.newTableMetadata(
            ORDERS,
            PartitionSpec.builderFor(ORDERS).identity("day").build(),
            SortOrder.builderFor(ORDERS).asc("id").build(),
            "gs://b/sales/orders",
            properties),
        time(0));
  }

  static Instant time(int commit) {
    return START.plusSeconds(commit);
  }

  History history() {
    return new History("lake.sales.orders", current, files);
  }

  TableState at(Instant time) {
    return state(RestorePoint.time(time));
  }

  TableState state(RestorePoint point) {
    return history().choose(point).orElseThrow(() -> history().refusal(point)).state;
  }

  void loseFile(int commit) {
    files.remove(fileOf(commit));
  }

  void append(long id, long total) {
    write(id, "append", total, SnapshotRef.MAIN_BRANCH, time(version() + 1));
  }

  void write(long id, String operation, long total, String branch, Instant at) {
    store(
        TableMetadata.buildFrom(current)
            .setBranchSnapshot(snapshot(current, id, operation, total, at), branch)
            .build(),
        at);
  }

  /** CREATE OR REPLACE … AS SELECT, with one column that the table has never had. */
  void replace(long id) {
    Instant at = time(version() + 1);
    TableMetadata empty =
        current.buildReplacement(
            new Schema(Types.NestedField.optional(1, "wrong", Types.IntegerType.get())),
            PartitionSpec.unpartitioned(),
            SortOrder.unsorted(),
            current.location(),
            Map.of());
    store(
        TableMetadata.buildFrom(empty)
            .setBranchSnapshot(snapshot(empty, id, "append", 1, at), SnapshotRef.MAIN_BRANCH)
            .build(),
        at);
  }

  void addColumn(String name) {
    List<Types.NestedField> columns = new ArrayList<>(current.schema().columns());
    int id = current.lastColumnId() + 1;
    columns.add(Types.NestedField.optional(id, name, Types.StringType.get()));
    change(builder -> builder.setCurrentSchema(new Schema(columns), id));
  }

  /** Moves main back, with the layout of that state. */
  void rollBack(TableState state, Integer writtenSpecId) {
    store(
        TableMetadata.buildFrom(Layout.of(state, current, writtenSpecId))
            .setBranchSnapshot(state.snapshotId(), SnapshotRef.MAIN_BRANCH)
            .build(),
        time(version() + 1));
  }

  void change(Consumer<TableMetadata.Builder> change) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(current);
    change.accept(builder);
    store(builder.build(), time(version() + 1));
  }

  private static Snapshot snapshot(
      TableMetadata base, long id, String operation, long total, Instant at) {
    ObjectNode json =
        JsonUtil.mapper()
            .createObjectNode()
            .put("snapshot-id", id)
            .put("sequence-number", base.lastSequenceNumber() + 1)
            .put("timestamp-ms", at.toEpochMilli())
            .put("schema-id", base.currentSchemaId())
            .put("manifest-list", base.location() + "/metadata/snap-" + id + ".avro");
    if (base.currentSnapshot() != null) {
      json.put("parent-snapshot-id", base.currentSnapshot().snapshotId());
    }
    json.putObject("summary")
        .put("operation", operation)
        .put("added-records", "1")
        .put("total-records", Long.toString(total))
        .put("spark.app.id", "app-" + id);
    return SnapshotParser.fromJson(json.toString());
  }

  /** Iceberg stamps a commit with the system's clock, so the stamps are rewritten. */
  private void store(TableMetadata next, Instant at) {
    String file = fileOf(current == null ? 0 : version() + 1);
    ObjectNode json = JsonUtil.parse(TableMetadataParser.toJson(next), node -> (ObjectNode) node);
    json.put("last-updated-ms", at.toEpochMilli() + delayMillis);
    for (String log : List.of("snapshot-log", "metadata-log")) {
      for (JsonNode entry : json.path(log)) {
        if (entry.path("timestamp-ms").asLong() > time(1000).toEpochMilli()) {
          ((ObjectNode) entry).put("timestamp-ms", at.toEpochMilli());
        }
      }
    }
    current = TableMetadataParser.fromJson(file, json.toString());
    files.put(file, new Timeline.Logged(current));
  }

  private int version() {
    return (int) StoragePaths.metadataVersion(current.metadataFileLocation());
  }

  private static String fileOf(int commit) {
    return "gs://b/sales/orders/metadata/" + commit + "-x.metadata.json";
  }
}
