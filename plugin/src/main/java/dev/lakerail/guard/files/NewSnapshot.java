package dev.lakerail.guard.files;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.EnvironmentContext;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotIdGeneratorUtil;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** Makes a snapshot of any manifests, with any operation. It commits nothing. */
public final class NewSnapshot {
  /** New manifests must be written with this id. */
  public final long id = SnapshotIdGeneratorUtil.generateSnapshotID();

  private final TableMetadata table;
  private final FileIO io;
  private final @Nullable Snapshot parent;
  private long notAfter = Long.MAX_VALUE;

  public NewSnapshot(TableMetadata table, FileIO io, @Nullable Snapshot parent) {
    this.table = table;
    this.io = WholeFileIO.of(io);
    this.parent = parent;
  }

  /** Keeps a driver whose clock is ahead from dating the snapshot in the future. */
  public NewSnapshot notAfter(Instant now) {
    notAfter = now.toEpochMilli();
    return this;
  }

  /** The totals in a snapshot's summary, which hold for a child that changes no file. */
  public static Map<String, String> totalsOf(@Nullable Snapshot snapshot) {
    Map<String, String> totals = new HashMap<>();
    if (snapshot == null) {
      Stream.of(
              "records",
              "files-size",
              "data-files",
              "delete-files",
              "position-deletes",
              "equality-deletes")
          .forEach(what -> totals.put("total-" + what, "0"));
    } else if (snapshot.summary() != null) {
      totals.putAll(snapshot.summary());
      totals.keySet().removeIf(key -> !key.startsWith("total-"));
    }
    return totals;
  }

  /** The path for a new manifest or manifest list. */
  public String pathOf(String fileName) {
    return LocationUtil.stripTrailingSlash(table.location()) + "/metadata/" + fileName;
  }

  /** Writes the manifest list. The snapshot is later than all that the table has recorded. */
  public Snapshot write(
      String operation, List<ManifestFile> manifests, Map<String, String> summary) {
    Snapshot written = writeList(manifests);
    long latest =
        table.snapshotLog().stream()
            .mapToLong(HistoryEntry::timestampMillis)
            .reduce(table.lastUpdatedMillis(), Math::max);
    ObjectNode json = JsonUtil.parse(SnapshotParser.toJson(written), node -> (ObjectNode) node);
    json.put("timestamp-ms", Math.max(Math.min(written.timestampMillis(), notAfter), latest + 1));
    json.put("schema-id", table.currentSchemaId());
    if (parent == null) {
      json.remove("parent-snapshot-id");
    }
    ObjectNode entries = json.putObject("summary").put("operation", operation);
    EnvironmentContext.get().forEach(entries::put);
    summary.forEach(entries::put);
    return SnapshotParser.fromJson(json.toString());
  }

  /**
   * Iceberg's writer of manifest lists is not public. An append of nothing reaches it, on a scratch
   * table whose only snapshot has these manifests.
   */
  private Snapshot writeList(List<ManifestFile> manifests) {
    TableMetadata empty =
        TableMetadata.newTableMetadata(
            table.schema(),
            PartitionSpec.unpartitioned(),
            table.location(),
            Map.of(TableProperties.FORMAT_VERSION, Integer.toString(table.formatVersion())));
    Snapshot standIn = new StandIn(parent == null ? 0 : parent.snapshotId(), table, manifests);
    TableMetadata scratch =
        TableMetadata.buildFrom(empty).setBranchSnapshot(standIn, SnapshotRef.MAIN_BRANCH).build();
    StaticTableOperations operations =
        new StaticTableOperations(scratch, io, null) {
          @Override
          public long newSnapshotId() {
            return id;
          }

          @Override
          public String metadataFileLocation(String fileName) {
            return pathOf(fileName);
          }
        };
    return new BaseTable(operations, table.location())
        .newFastAppend()
        .scanManifestsWith(MoreExecutors.newDirectExecutorService())
        .apply();
  }

  /** Gives the scratch table the manifests, and the real table's sequence number and row ids. */
  @SuppressWarnings({"serial", "deprecation"})
  private static final class StandIn implements Snapshot {
    private final long id;
    private final TableMetadata table;
    private final List<ManifestFile> manifests;

    StandIn(long id, TableMetadata table, List<ManifestFile> manifests) {
      this.id = id;
      this.table = table;
      this.manifests = manifests;
    }

    @Override
    public long snapshotId() {
      return id;
    }

    @Override
    public long sequenceNumber() {
      return table.lastSequenceNumber();
    }

    @Override
    public Long firstRowId() {
      return 0L;
    }

    @Override
    public Long addedRows() {
      return table.nextRowId();
    }

    @Override
    public List<ManifestFile> allManifests(FileIO unused) {
      return manifests;
    }

    @Override
    public @Nullable Long parentId() {
      return null;
    }

    @Override
    public long timestampMillis() {
      return System.currentTimeMillis();
    }

    @Override
    public String operation() {
      return DataOperations.APPEND;
    }

    @Override
    public Map<String, String> summary() {
      return Map.of();
    }

    @Override
    public String manifestListLocation() {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<ManifestFile> dataManifests(FileIO unused) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<ManifestFile> deleteManifests(FileIO unused) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<DataFile> addedDataFiles(FileIO unused) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<DataFile> removedDataFiles(FileIO unused) {
      throw new UnsupportedOperationException();
    }
  }
}
