package dev.lakerail.guard.history;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.WholeFileIO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.shaded.org.apache.avro.generic.IndexedRecord;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;

/**
 * The difference between two sets of data files, and the manifests that record it. Entries stream
 * from the old manifests to the new ones, where Iceberg's own overwrite holds them all in memory.
 */
final class FileChange {
  /** Each write holds its manifest in memory, which can be 8 MB. */
  private static final int WRITES_AT_ONCE = 8;

  private static final Schema SNAPSHOT_ID =
      new Schema(Types.NestedField.optional(1, "snapshot_id", Types.LongType.get()));

  private final List<ManifestFile> start;
  private final FileSelection removed;
  private final FileSelection added;

  /**
   * @param start the manifests before the change
   * @param removed files in those manifests
   * @param added files in any manifests of the table
   */
  FileChange(List<ManifestFile> start, FileSelection removed, FileSelection added) {
    this.start = start;
    this.removed = removed;
    this.added = added;
  }

  boolean isEmpty() {
    return removed.size() == 0 && added.size() == 0;
  }

  boolean addsFiles() {
    return added.size() > 0;
  }

  /**
   * Writes the manifests that change, and returns all those of the new snapshot.
   *
   * @param summary has the totals before the change, and gets its counts and the new totals
   */
  List<ManifestFile> write(
      NewSnapshot snapshot,
      int formatVersion,
      FileIO io,
      Map<String, String> summary,
      Progress.Factory progress) {
    Writing writing = new Writing(snapshot, formatVersion, io);
    List<ManifestFile> rewritten = removed.manifests();
    List<Runnable> writes = new ArrayList<>();
    rewritten.forEach(manifest -> writes.add(() -> writing.copyWithoutRemoved(manifest)));
    added.manifests().forEach(manifest -> writes.add(() -> writing.copyAdded(manifest)));
    Parallel.forEach(
        writes, WRITES_AT_ONCE, progress.start("writing manifests", writes.size()), Runnable::run);

    Set<ManifestFile> manifests = new LinkedHashSet<>(writing.written);
    manifests.addAll(start);
    rewritten.forEach(manifests::remove);
    summary.putAll(writing.counts.build());
    updateTotals(summary, manifests);
    return List.copyOf(manifests);
  }

  private static void updateTotals(Map<String, String> summary, Set<ManifestFile> manifests) {
    long files = 0;
    long records = 0;
    for (ManifestFile manifest : manifests) {
      if (manifest.content() == ManifestContent.DATA) {
        files += FileSelection.liveFiles(manifest);
        records += FileSelection.liveRecords(manifest);
      }
    }
    summary.put(SnapshotSummary.TOTAL_DATA_FILES_PROP, Long.toString(files));
    summary.put(SnapshotSummary.TOTAL_RECORDS_PROP, Long.toString(records));
    long growth =
        PropertyUtil.propertyAsLong(summary, SnapshotSummary.ADDED_FILE_SIZE_PROP, 0)
            - PropertyUtil.propertyAsLong(summary, SnapshotSummary.REMOVED_FILE_SIZE_PROP, 0);
    summary.computeIfPresent(
        SnapshotSummary.TOTAL_FILE_SIZE_PROP,
        (key, bytes) -> Long.toString(Long.parseLong(bytes) + growth));
  }

  /** The manifests that one snapshot writes, from several threads. */
  private final class Writing {
    final Collection<ManifestFile> written = new ConcurrentLinkedQueue<>();
    final SnapshotSummary.Builder counts = SnapshotSummary.builder();
    private final NewSnapshot snapshot;
    private final int formatVersion;
    private final FileIO io;

    Writing(NewSnapshot snapshot, int formatVersion, FileIO io) {
      this.snapshot = snapshot;
      this.formatVersion = formatVersion;
      this.io = WholeFileIO.of(io);
    }

    void copyAdded(ManifestFile manifest) {
      BitSet selected = added.in(manifest);
      PartitionSpec spec = added.specOf(manifest);
      write(
          spec,
          (writer, own) ->
              added.read(
                  manifest,
                  FileSelection.ALL_COLUMNS,
                  (file, index) -> {
                    if (selected.get(index)) {
                      writer.add(file);
                      own.addedFile(spec, file);
                    }
                  }));
    }

    void copyWithoutRemoved(ManifestFile manifest) {
      BitSet selected = removed.in(manifest);
      PartitionSpec spec = removed.specOf(manifest);
      List<Long> addedBy =
          selected.cardinality() < FileSelection.liveFiles(manifest)
              ? snapshotIds(manifest)
              : List.of();
      write(
          spec,
          (writer, own) ->
              removed.read(
                  manifest,
                  FileSelection.ALL_COLUMNS,
                  (file, index) -> {
                    if (selected.get(index)) {
                      writer.delete(file, file.dataSequenceNumber(), file.fileSequenceNumber());
                      own.deletedFile(spec, file);
                    } else {
                      writer.existing(
                          file,
                          addedBy.get(file.pos().intValue()),
                          file.dataSequenceNumber(),
                          file.fileSequenceNumber());
                    }
                  }));
    }

    /** The snapshot id in each entry, which Iceberg's public reader leaves out. */
    private List<Long> snapshotIds(ManifestFile manifest) {
      List<Long> ids = new ArrayList<>();
      try (CloseableIterable<IndexedRecord> entries =
          Avro.read(io.newInputFile(manifest)).project(SNAPSHOT_ID).build()) {
        for (IndexedRecord entry : entries) {
          ids.add(Objects.requireNonNullElse((Long) entry.get(0), manifest.snapshotId()));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return ids;
    }

    private void write(
        PartitionSpec spec, BiConsumer<ManifestWriter<DataFile>, SnapshotSummary.Builder> entries) {
      OutputFile file = io.newOutputFile(snapshot.pathOf(UUID.randomUUID() + "-m0.avro"));
      ManifestWriter<DataFile> writer = ManifestFiles.write(formatVersion, spec, file, snapshot.id);
      SnapshotSummary.Builder own = SnapshotSummary.builder();
      try (writer) {
        entries.accept(writer, own);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      written.add(writer.toManifestFile());
      synchronized (counts) {
        counts.merge(own);
      }
    }
  }
}
