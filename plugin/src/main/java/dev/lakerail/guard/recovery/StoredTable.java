package dev.lakerail.guard.recovery;

import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** A table that storage may give back: a folder, and the metadata files that are or were in it. */
final class StoredTable {
  final String name;
  final String folder;

  /** Newest first. There is at least one. */
  final List<MetadataFile> files;

  /** The folder's newest trash record. */
  final @Nullable TrashRecord record;

  StoredTable(String name, String folder, List<MetadataFile> files, @Nullable TrashRecord record) {
    this.name = name;
    this.folder = folder;
    this.files =
        TableFolder.NEWEST_FIRST.onResultOf(MetadataFile::asListed).immutableSortedCopy(files);
    this.record = record;
  }

  /**
   * The files that may have been the table's last, newest first. There are several if storage does
   * not show which. An older file never stands in for the one that a record names, since it may
   * name rows that were erased since.
   */
  List<MetadataFile> lastFiles() {
    Set<MetadataFile> last = new HashSet<>();
    recordedFile().ifPresent(last::add);
    if (record == null || wasWrittenAfterItsDrop()) {
      last.addAll(lastByListing());
    }
    return files.stream().filter(last::contains).collect(Collectors.toList());
  }

  /** The newest file counts only if its number is the highest too. */
  private List<MetadataFile> lastByListing() {
    long highest =
        Collections.max(Lists.transform(files, file -> StoragePaths.metadataVersion(file.path)));
    return files.stream()
        .filter(
            file ->
                file.equals(files.get(0))
                    || (highest >= 0 && StoragePaths.metadataVersion(file.path) == highest))
        .collect(Collectors.toList());
  }

  Optional<MetadataFile> file(String path) {
    return files.stream().filter(file -> file.path.equals(path)).findFirst();
  }

  private Optional<MetadataFile> recordedFile() {
    return record == null ? Optional.empty() : file(record.metadataLocation());
  }

  /** Then the table was live again, in this catalog or in another, and the record may be stale. */
  private boolean wasWrittenAfterItsDrop() {
    MetadataFile newest = files.get(0);
    return record != null && !isRecorded(newest) && newest.writtenAt.isAfter(record.droppedAt());
  }

  /** The table's last file, as far as the listing and the record tell. */
  MetadataFile last() {
    return recordedFile().filter(file -> !wasWrittenAfterItsDrop()).orElse(files.get(0));
  }

  boolean isRecorded(MetadataFile file) {
    return record != null && record.metadataLocation().equals(file.path);
  }

  String idOf(MetadataFile file) {
    return record != null && isRecorded(file) ? record.id() : MetadataFile.idOf(file.path);
  }

  Optional<MetadataFile> withId(String id) {
    return files.stream()
        .filter(
            file ->
                (record != null && isRecorded(file) && record.isOrWas(id))
                    || MetadataFile.idOf(file.path).equalsIgnoreCase(id))
        .findFirst();
  }

  boolean isHalfPurged() {
    return record != null && record.isBeingPurged();
  }

  /** Whether a plain UNDROP would take this file. */
  boolean isRestorableFromTrash(MetadataFile file) {
    return isRecorded(file) && !isHalfPurged() && file.isLive();
  }

  /** A name has one table at a time, so one that was written after the other's end is the newer. */
  boolean follows(StoredTable other) {
    return last().writtenAt.isAfter(other.last().deletedAt().orElse(other.last().writtenAt));
  }

  /** The table that follows all the others. Empty if there is none, or no table at all. */
  static Optional<StoredTable> newest(List<StoredTable> tables) {
    return tables.stream()
        .filter(
            table -> tables.stream().allMatch(other -> other.equals(table) || table.follows(other)))
        .findFirst();
  }

  String describe(MetadataFile file) {
    return String.format(
        "id %s, written at %s, in %s",
        Names.literal(idOf(file)), Timestamps.format(file.writtenAt), file.path);
  }

  /** Each file that may have been the last of one of these tables, for a refusal. */
  static String describe(List<StoredTable> tables) {
    return tables.stream()
        .flatMap(table -> table.lastFiles().stream().map(table::describe))
        .collect(Collectors.joining("; "));
  }
}
