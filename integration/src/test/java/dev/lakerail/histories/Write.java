package dev.lakerail.histories;

import dev.lakerail.histories.Manifests.Manifest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;

/** A stock client's snapshot, whose files are written and that is yet to be committed. */
final class Write {
  enum Operation {
    APPEND,
    /** Replaces all rows. */
    OVERWRITE,
    /** Adds a delete file. */
    DELETE
  }

  final TableMetadata base;

  /** The data or delete file that it has written. */
  final String dataFile;

  /** That file, its manifest and its manifest list. */
  final List<String> files;

  /** What the writer adds to the summary. */
  final Map<String, String> summary = new TreeMap<>();

  private final String branch;
  private final Operation operation;
  private final List<String> borrowed;
  private final long id;
  private final String list;
  private final List<Manifest> manifests = new ArrayList<>();

  Write(
      TableMetadata base,
      String branch,
      Operation operation,
      List<String> borrowed,
      int serial,
      Manifests known) {
    this.base = base;
    this.branch = branch;
    this.operation = operation;
    this.borrowed = borrowed;
    this.id = (base.location().hashCode() & 0xFFFFL) * 1000 + serial;
    this.list = base.location() + "/metadata/snap-" + serial + ".avro";
    this.dataFile = base.location() + "/data/" + serial + ".parquet";
    String manifest = base.location() + "/metadata/" + serial + "-m0.avro";
    this.files = List.of(dataFile, manifest, list);

    List<String> added = new ArrayList<>(borrowed);
    added.removeAll(operation == Operation.OVERWRITE ? List.of() : known.dataFiles(parent()));
    added.add(dataFile);
    if (operation != Operation.OVERWRITE) {
      manifests.addAll(known.of(parent()));
    }
    manifests.add(
        new Manifest(
            manifest,
            id,
            base.nextSequenceNumber(),
            operation == Operation.DELETE ? ManifestContent.DELETES : ManifestContent.DATA,
            added,
            operation == Operation.OVERWRITE ? known.dataFiles(parent()) : List.of()));
  }

  void writeFiles(Manifests known) {
    Model.STORAGE.put(dataFile, StockClient.DATA);
    known.write(list, manifests);
  }

  private Snapshot parent() {
    return base.ref(branch) == null
        ? base.currentSnapshot()
        : base.snapshot(base.ref(branch).snapshotId());
  }

  /**
   * Like Iceberg's append, it asserts the table's id and its branch. And no client could save a
   * writer that adds a file which is already gone.
   */
  boolean appliesTo(TableMetadata now) {
    return now.uuid().equals(base.uuid())
        && Objects.equals(now.ref(branch), base.ref(branch))
        && (parent() == null || now.snapshot(parent().snapshotId()) != null)
        && Model.missing(borrowed).isEmpty();
  }

  TableMetadata committedTo(TableMetadata now, Duration age) {
    return TableMetadata.buildFrom(now).setBranchSnapshot(snapshot(now, age), branch).build();
  }

  TableMetadata stagedIn(TableMetadata now, Duration age) {
    return TableMetadata.buildFrom(now).addSnapshot(snapshot(now, age)).build();
  }

  private Snapshot snapshot(TableMetadata table, Duration age) {
    long earliest = table.snapshots().isEmpty() ? 0 : table.lastUpdatedMillis() + 1;
    int dataFiles = Manifests.files(manifests, ManifestContent.DATA).size();
    String json =
        String.format(
            "{'snapshot-id':%d,%s'sequence-number':%d,'timestamp-ms':%d,'schema-id':%d,"
                + "'manifest-list':'%s','summary':{%s'operation':'%s','total-data-files':'%d',"
                + "'total-records':'%d','total-delete-files':'%d'}}",
            id,
            parent() == null ? "" : "'parent-snapshot-id':" + parent().snapshotId() + ",",
            table.nextSequenceNumber(),
            Math.max(earliest, Model.commitTime() - age.toMillis()),
            table.currentSchemaId(),
            list,
            summary.entrySet().stream()
                .map(entry -> "'" + entry.getKey() + "':'" + entry.getValue() + "',")
                .collect(Collectors.joining()),
            operation.name().toLowerCase(Locale.ROOT),
            dataFiles,
            dataFiles,
            Manifests.files(manifests, ManifestContent.DELETES).size());
    return SnapshotParser.fromJson(json.replace('\'', '"'));
  }
}
