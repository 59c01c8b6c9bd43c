package dev.lakerail.guard.streams;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.service.CommitHook;
import dev.lakerail.service.MetadataSize;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.UpdateRequirements;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.SnapshotUtil;

/** Writes to {@code s.t} through Lakerail's commit hook, to a service that has a cap. */
final class Writer {
  static final String NAME = "s.t";

  private final FakeLake lake;
  private final CommitHook hook;

  /** Runs before each attempt at one of the writer's own commits, and may refuse it. */
  Runnable beforeCommit = () -> {};

  Writer(FakeLake lake) {
    this.lake = lake;
    this.hook = lake.guard.commitHook();
  }

  Table table() {
    return new BaseTable(
        new StaticTableOperations(lake.metadata(NAME), lake.storage, null) {
          @Override
          public TableMetadata current() {
            return lake.metadata(NAME);
          }

          @Override
          public TableMetadata refresh() {
            return current();
          }

          @Override
          public void commit(TableMetadata base, TableMetadata next) {
            TableIdentifier id = FakeLake.id(NAME);
            hook.afterWrite(
                id,
                next.changes(),
                hook.send(id, next.changes(), () -> send(base, next.changes())));
          }

          @Override
          public String metadataFileLocation(String file) {
            return lake.folder(NAME) + "metadata/" + file;
          }
        },
        NAME);
  }

  private TableMetadata send(TableMetadata base, List<MetadataUpdate> updates) {
    beforeCommit.run();
    List<UpdateRequirement> requirements = UpdateRequirements.forUpdateTable(base, updates);
    requirements.forEach(requirement -> requirement.validate(lake.metadata(NAME)));
    TableMetadata.Builder next = TableMetadata.buildFrom(lake.metadata(NAME));
    updates.forEach(update -> update.applyTo(next));
    if (MetadataSize.of(next.build()) > MetadataSize.LIMIT) {
      throw new BadRequestException("%s", ErrorCode.METADATA_TOO_LARGE.message("Refused."));
    }
    return lake.service.commit(FakeLake.id(NAME), requirements, updates);
  }

  void append(Map<String, String> summary) {
    append(table(), summary);
  }

  /** Adds one file. */
  void append(Table table, Map<String, String> summary) {
    AppendFiles append =
        table
            .newFastAppend()
            .appendFile(
                lake.dataFile(lake.data(NAME, "f" + lake.metadata(NAME).nextSequenceNumber())));
    summary.forEach(append::set);
    append.commit();
  }

  static Map<String, String> batch(String query, int epoch) {
    return Map.of(
        "spark.sql.streaming.queryId",
        query,
        "spark.sql.streaming.epochId",
        Integer.toString(epoch));
  }

  /** What a sink finds when it walks up from the head of a branch. */
  Optional<String> position(String branch, String nameKey, String name, String positionKey) {
    TableMetadata table = lake.metadata(NAME);
    return Lists.newArrayList(
            SnapshotUtil.ancestorsOf(table.ref(branch).snapshotId(), table::snapshot))
        .stream()
        .map(Snapshot::summary)
        .filter(summary -> name.equals(summary.get(nameKey)))
        .findFirst()
        .map(summary -> summary.get(positionKey));
  }

  Optional<String> epochOf(String query) {
    return position("main", "spark.sql.streaming.queryId", query, "spark.sql.streaming.epochId");
  }

  /** The data files that a query of the current snapshot reads. */
  int rows() {
    return Iterables.size(lake.table(NAME).newScan().planFiles());
  }
}
