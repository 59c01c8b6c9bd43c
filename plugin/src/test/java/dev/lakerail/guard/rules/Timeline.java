package dev.lakerail.guard.rules;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/** One table's metadata, changed by Iceberg's own builder at the times of a manual clock. */
public final class Timeline {
  private static final Instant START = Instant.parse("2001-01-01T00:00:00Z");

  public final ManualClock clock = new ManualClock(START);
  public TableMetadata table;

  /** How far the writer's clock is behind the service's. */
  Duration writerLag = Duration.ZERO;

  /** The summary of the next snapshots, if they are to have one. */
  public Map<String, String> summary = Map.of();

  private long lastId;

  public Timeline(Map<String, String> properties) {
    store(
        TableMetadata.newTableMetadata(
            FakeLake.SCHEMA, PartitionSpec.unpartitioned(), "gs://b/s/t", properties));
  }

  public Timeline days(int days) {
    clock.sleep(Duration.ofDays(days));
    return this;
  }

  /** Snapshots are numbered from 1. */
  public Timeline write() {
    return write(SnapshotRef.MAIN_BRANCH);
  }

  public Timeline write(String branch) {
    return change(builder -> builder.setBranchSnapshot(childOf(branch), branch));
  }

  public Timeline stage() {
    return change(builder -> builder.addSnapshot(childOf(SnapshotRef.MAIN_BRANCH)));
  }

  /** A rollback, or the publishing of a staged snapshot or of a branch. */
  public Timeline makeCurrent(long id) {
    return change(builder -> builder.setBranchSnapshot(id, SnapshotRef.MAIN_BRANCH));
  }

  /** REPLACE TABLE, which leaves no current snapshot until the next write. */
  public Timeline replace() {
    return store(
        table.buildReplacement(
            FakeLake.SCHEMA,
            PartitionSpec.unpartitioned(),
            SortOrder.unsorted(),
            table.location(),
            Map.of()));
  }

  /** As {@code expire_snapshots} does with {@code snapshot_ids}. */
  public Timeline remove(long id) {
    return change(builder -> builder.removeSnapshots(List.of(id)));
  }

  public Timeline ref(String name, SnapshotRef.Builder ref) {
    return change(builder -> builder.setRef(name, ref.build()));
  }

  /** Returns the ids of the snapshots that stay. */
  public List<Long> expire(Duration byDefault, @Nullable Duration forced) {
    return commit(ExpiryRules.expire(table, byDefault, forced, clock.now()));
  }

  public List<Long> commit(TableMetadata expired) {
    change(builder -> expired.changes().forEach(update -> update.applyTo(builder)));
    return Lists.transform(table.snapshots(), Snapshot::snapshotId);
  }

  public Timeline change(Consumer<TableMetadata.Builder> change) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(table);
    change.accept(builder);
    return store(builder.build());
  }

  private Snapshot childOf(String branch) {
    ObjectNode json =
        JsonUtil.mapper()
            .createObjectNode()
            .put("snapshot-id", ++lastId)
            .put("sequence-number", table.lastSequenceNumber() + 1)
            .put("timestamp-ms", clock.now().minus(writerLag).toEpochMilli())
            .put("manifest-list", "gs://b/s/t/metadata/snap-" + lastId + ".avro");
    json.put("schema-id", table.currentSchemaId());
    if (!summary.isEmpty()) {
      summary.forEach(json.putObject("summary").put("operation", "append")::put);
    }
    if (table.ref(branch) != null) {
      json.put("parent-snapshot-id", table.ref(branch).snapshotId());
    }
    return SnapshotParser.fromJson(json.toString());
  }

  /** Iceberg stamps a commit with the system's clock, so those stamps are rewritten. */
  private Timeline store(TableMetadata next) {
    if (next.changes().isEmpty()) {
      return this;
    }
    long now = clock.now().toEpochMilli();
    ObjectNode json = JsonUtil.parse(TableMetadataParser.toJson(next), node -> (ObjectNode) node);
    json.put("last-updated-ms", now);
    for (JsonNode entry : json.path("snapshot-log")) {
      ((ObjectNode) entry).put("timestamp-ms", Math.min(now, entry.get("timestamp-ms").asLong()));
    }
    table = TableMetadataParser.fromJson("gs://b/s/t/metadata/" + now + ".metadata.json", json);
    return this;
  }
}
