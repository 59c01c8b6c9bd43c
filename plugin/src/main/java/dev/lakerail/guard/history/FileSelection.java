package dev.lakerail.guard.history;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.files.WholeFileIO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/**
 * Some of the live files of some data manifests, at one bit a file. A file is known by its manifest
 * and its index among that manifest's live files, so a path that is listed twice counts twice.
 */
final class FileSelection {
  /** Matching two selections holds the smaller one in memory, at about 110 bytes a file. */
  static final int MOST_MATCHED = 2_000_000;

  private static final List<String> PATH = List.of(DataFile.FILE_PATH.name());
  static final List<String> ALL_COLUMNS = List.of("*");

  private final Map<ManifestFile, BitSet> selected = new LinkedHashMap<>();
  private final TableMetadata table;
  private final FileIO io;

  /** An empty selection. */
  FileSelection(TableMetadata table, FileIO io) {
    this.table = table;
    this.io = WholeFileIO.of(io);
  }

  /** All live files of the data manifests among the first, but for those among the second. */
  static FileSelection onlyIn(
      List<ManifestFile> manifests, List<ManifestFile> others, TableMetadata table, FileIO io) {
    FileSelection selection = new FileSelection(table, io);
    Set<ManifestFile> shared = new HashSet<>(others);
    for (ManifestFile manifest : manifests) {
      if (manifest.content() == ManifestContent.DATA && !shared.contains(manifest)) {
        selection.in(manifest).set(0, liveFiles(manifest));
      }
    }
    return selection;
  }

  /** A snapshot's manifests that have live files. Null stands for a table with no snapshot. */
  static List<ManifestFile> manifestsOf(@Nullable Snapshot snapshot, FileIO io) {
    return snapshot == null
        ? List.of()
        : snapshot.allManifests(io).stream()
            .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
            .collect(Collectors.toList());
  }

  /** The live delete files in these manifests, without their statistics. */
  static Collection<DeleteFile> deleteFiles(
      List<ManifestFile> manifests, TableMetadata table, FileIO io) {
    Collection<DeleteFile> files = new ConcurrentLinkedQueue<>();
    Parallel.forEach(
        manifests.stream()
            .filter(manifest -> manifest.content() == ManifestContent.DELETES)
            .collect(Collectors.toList()),
        manifest -> {
          try (CloseableIterable<DeleteFile> reader =
              ManifestFiles.readDeleteManifest(manifest, io, table.specsById())) {
            reader.forEach(file -> files.add(file.copyWithoutStats()));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    return files;
  }

  /** A manifest that was written in format 1 may lack its counts. */
  static boolean isCounted(ManifestFile manifest) {
    return Stream.of(
            manifest.addedFilesCount(),
            manifest.existingFilesCount(),
            manifest.addedRowsCount(),
            manifest.existingRowsCount())
        .allMatch(Objects::nonNull);
  }

  static int liveFiles(ManifestFile manifest) {
    return manifest.addedFilesCount() + manifest.existingFilesCount();
  }

  static long liveRecords(ManifestFile manifest) {
    return manifest.addedRowsCount() + manifest.existingRowsCount();
  }

  /** The indexes that are selected in a manifest. Changing them changes the selection. */
  BitSet in(ManifestFile manifest) {
    return selected.computeIfAbsent(manifest, unused -> new BitSet());
  }

  List<ManifestFile> manifests() {
    return selected.keySet().stream()
        .filter(manifest -> !in(manifest).isEmpty())
        .collect(Collectors.toList());
  }

  long size() {
    return selected.values().stream().mapToLong(BitSet::cardinality).sum();
  }

  FileSelection copy() {
    FileSelection copy = new FileSelection(table, io);
    copy.addAll(this);
    return copy;
  }

  void addAll(FileSelection other) {
    other.selected.forEach((manifest, indexes) -> in(manifest).or(indexes));
  }

  void removeAll(FileSelection other) {
    other.selected.forEach((manifest, indexes) -> in(manifest).andNot(indexes));
  }

  /** Moves the files in these manifests to a selection of their own. */
  FileSelection takeOut(List<ManifestFile> manifests) {
    FileSelection taken = new FileSelection(table, io);
    for (ManifestFile manifest : manifests) {
      Optional.ofNullable(selected.remove(manifest)).ifPresent(taken.in(manifest)::or);
    }
    return taken;
  }

  long records() {
    AtomicLong records = new AtomicLong();
    forEach(
        List.of(DataFile.RECORD_COUNT.name()),
        (manifest, index, file) -> records.addAndGet(file.recordCount()));
    return records.get();
  }

  Optional<DataFile> findAny(List<String> columns, Predicate<DataFile> filter) {
    AtomicReference<DataFile> found = new AtomicReference<>();
    forEach(
        columns,
        (manifest, index, file) -> {
          if (filter.test(file)) {
            found.set(file);
          }
        });
    return Optional.ofNullable(found.get());
  }

  /** Takes the files that both have out of both. */
  void cancel(FileSelection other) {
    if (size() > other.size()) {
      other.cancel(this);
      return;
    } else if (size() == 0) {
      return;
    }
    Map<UUID, Place> places = new ConcurrentHashMap<>();
    forEach(
        PATH,
        (manifest, index, file) ->
            places.compute(hash(file), (key, next) -> new Place(in(manifest), index, next)));
    other.forEach(
        PATH,
        (manifest, index, file) ->
            places.computeIfPresent(
                hash(file),
                (key, place) -> {
                  other.in(manifest).clear(index);
                  synchronized (place.indexes) {
                    place.indexes.clear(place.index);
                  }
                  return place.next;
                }));
  }

  private static UUID hash(DataFile file) {
    long[] hash = MurmurHash3.hash128x64(file.location().getBytes(StandardCharsets.UTF_8));
    return new UUID(hash[0], hash[1]);
  }

  /** Gives these columns of each selected file, with one thread for each manifest. */
  void forEach(List<String> columns, Visitor visitor) {
    Parallel.forEach(
        manifests(),
        manifest ->
            read(
                manifest,
                columns,
                (file, index) -> {
                  if (in(manifest).get(index)) {
                    visitor.visit(manifest, index, file);
                  }
                }));
  }

  /** Gives each live file of one manifest, selected or not, with its index. */
  void read(ManifestFile manifest, List<String> columns, ObjIntConsumer<DataFile> files) {
    int index = 0;
    try (CloseableIterable<DataFile> reader =
        ManifestFiles.read(manifest, io, Map.of(manifest.partitionSpecId(), specOf(manifest)))
            .select(columns)) {
      for (DataFile file : reader) {
        files.accept(file, index++);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (index != liveFiles(manifest)) {
      throw new IllegalStateException(
          "Cannot read " + manifest.path() + ": it lacks files that its manifest list counts.");
    }
  }

  /** Where a partition column has been dropped, an older schema still gives its type. */
  PartitionSpec specOf(ManifestFile manifest) {
    PartitionSpec spec = table.spec(manifest.partitionSpecId());
    if (Layout.fits(spec, table.schema())) {
      return spec;
    }
    return Lists.reverse(table.schemas()).stream()
        .filter(schema -> Layout.fits(spec, schema))
        .findFirst()
        .map(schema -> spec.toUnbound().bind(schema))
        .orElse(spec);
  }

  /** Takes one selected file. */
  interface Visitor {
    void visit(ManifestFile manifest, int index, DataFile file);
  }

  /** Where a path is listed, and where else. */
  private static final class Place {
    final BitSet indexes;
    final int index;
    final @Nullable Place next;

    Place(BitSet indexes, int index, @Nullable Place next) {
      this.indexes = indexes;
      this.index = index;
      this.next = next;
    }
  }
}
