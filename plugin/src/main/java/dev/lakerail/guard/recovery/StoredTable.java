package dev.lakerail.guard.recovery;

import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.files.MetadataLog;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** A table that storage may give back: a folder, and the metadata files that are or were in it. */
final class StoredTable {
  /** A purge or a copy gets to all of a table's metadata files within this time. */
  private static final Duration ONE_RUN = Duration.ofHours(1);

  final String name;
  final String folder;

  /** Newest first. There is at least one. */
  final List<MetadataFile> files;

  /** The folder's newest trash record. */
  final @Nullable TrashRecord record;

  /** When it was registered under its name, if that is not its folder's. */
  private final @Nullable Instant renamedAt;

  StoredTable(
      String name,
      String folder,
      List<MetadataFile> files,
      @Nullable TrashRecord record,
      @Nullable Instant renamedAt) {
    this.name = name;
    this.renamedAt = renamedAt;
    this.folder = folder;
    this.files = newestFirst(files);
    this.record = record;
  }

  /**
   * A copy of a folder, or a recovery, creates the files in any order. So their numbers order them
   * where they are one unbroken series, and no file was written long after the highest. Otherwise
   * their times do.
   */
  private static List<MetadataFile> newestFirst(List<MetadataFile> files) {
    List<MetadataFile> byNumber = new ArrayList<>(files);
    byNumber.sort(Comparator.comparingLong(MetadataFile::number).reversed());
    MetadataFile highest = byNumber.get(0);
    for (int i = 1; i < byNumber.size(); i++) {
      MetadataFile file = byNumber.get(i);
      if (!byNumber.get(i - 1).isNumberedAfter(file)
          || file.writtenAt.isAfter(highest.writtenAt.plus(ONE_RUN))) {
        return TableFolder.NEWEST_FIRST
            .onResultOf(MetadataFile::asListed)
            .immutableSortedCopy(files);
      }
    }
    return byNumber;
  }

  /**
   * The files that may have been the table's last, newest first. There are several if storage does
   * not show which. An older file never stands in for the one that a record names, since it may
   * name rows that were erased since.
   */
  List<MetadataFile> lastFiles(Service service) {
    Set<MetadataFile> last = new HashSet<>();
    recordedFile().ifPresent(last::add);
    if (record == null || wasWrittenAfterItsDrop()) {
      last.addAll(files.get(0).deletedAt().isPresent() ? lastOfPurged() : lastByLineage(service));
    }
    return files.stream().filter(last::contains).collect(Collectors.toList());
  }

  /**
   * A deleted file can't be read. So the newest counts only if numbers and deletions agree with it.
   */
  private List<MetadataFile> lastOfPurged() {
    MetadataFile newest = files.get(0);
    List<MetadataFile> last = new ArrayList<>(List.of(newest));
    long highest = Collections.max(Lists.transform(files, MetadataFile::number));
    files.stream().filter(file -> highest >= 0 && file.number() == highest).forEach(last::add);
    // A clean-up deletes the file of a failed commit, and leaves the one before it.
    Instant purgeEnded = newest.deletedAt().orElseThrow().plus(ONE_RUN);
    if (files.size() > 1 && files.get(1).deletedAt().map(purgeEnded::isBefore).orElse(true)) {
      last.add(files.get(1));
    }
    return last;
  }

  private List<MetadataFile> lastByLineage(Service service) {
    MetadataFolder listing = MetadataFolder.list(service.callerStorage(), folder);
    List<TableMetadata> heads = listing.heads();
    if (heads.isEmpty()) {
      return files.subList(0, 1);
    }
    List<MetadataFile> last = new ArrayList<>();
    for (TableMetadata head : heads) {
      // A line may have grown since the search. Its last file of that time still counts.
      MetadataLog line = new MetadataLog(head);
      file(head.metadataFileLocation())
          .or(() -> files.stream().filter(file -> line.contains(file.path)).findFirst())
          .ifPresent(last::add);
    }
    // A second catalog may have written on after the table was purged, or after it had registered
    // it.
    since(heads).filter(file -> !file.isLive()).findFirst().ifPresent(last::add);
    listing
        .registeredElsewhereAt(service.catalogId())
        .flatMap(at -> files.stream().filter(file -> !file.writtenAt.isAfter(at)).findFirst())
        .ifPresent(last::add);
    // A damaged file is no head, but may have been the last.
    if (!last.contains(files.get(0))
        && MetadataFiles.soundMetadata(service.callerStorage(), files.get(0).path).isEmpty()) {
      last.add(files.get(0));
    }
    return last;
  }

  /**
   * Leaves out the files from before the newest head's log, which commits delete as a matter of
   * course.
   */
  Stream<MetadataFile> since(List<TableMetadata> heads) {
    long start = heads.isEmpty() ? 0 : MetadataLog.startOf(heads.get(0));
    return files.stream().filter(file -> file.writtenAt.toEpochMilli() >= start);
  }

  /**
   * The newest sound file of each line of commits, for a table whose own last file is gone. A line
   * that goes on past a missing file is another catalog's from there on.
   */
  private List<MetadataFile> survivors(Service service) {
    Set<MetadataFile> survivors = new LinkedHashSet<>();
    for (TableMetadata head : MetadataFolder.list(service.callerStorage(), folder).heads()) {
      Optional<MetadataFile> survivor = file(head.metadataFileLocation());
      boolean pastGap = false;
      for (TableMetadata.MetadataLogEntry entry : Lists.reverse(head.previousFiles())) {
        Optional<MetadataFile> older = file(entry.file()).filter(MetadataFile::isLive);
        if (pastGap && older.isPresent()) {
          survivor = older;
          break;
        }
        pastGap |= older.isEmpty();
      }
      survivor.ifPresent(survivors::add);
    }
    return List.copyOf(survivors);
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

  /** Whether more than its folder says what it was called. */
  boolean hasKnownName() {
    return record != null || renamedAt != null;
  }

  /** The last time at which it is known to have had its name. */
  private Instant lastActive() {
    return renamedAt == null
        ? last().writtenAt
        : Collections.max(List.of(renamedAt, last().writtenAt));
  }

  /** When it was purged, or else its last sign of life. */
  Instant end() {
    return last().deletedAt().orElse(lastActive());
  }

  /** A name has one table at a time, so one that was active after the other's end is the newer. */
  boolean follows(StoredTable other) {
    return lastActive().isAfter(other.end());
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
        "id %s, %swritten at %s, in %s",
        Names.literal(idOf(file)),
        isRecorded(file) ? "which the trash record names, " : "",
        Timestamps.format(file.writtenAt),
        file.path);
  }

  /**
   * Sentences on how to go on without the table's last file.
   *
   * @param firstStep a statement that has to come before the UNDROP, and its semicolon
   */
  String wayToSurvivor(Service service, String tableName, String firstStep) {
    List<MetadataFile> survivors = survivors(service);
    return survivors.isEmpty()
        ? "No older metadata file survives."
        : String.format(
            "The newest metadata file that survives has %s. It lacks the commits since. To go on"
                + " from it, run: %sUNDROP TABLE %s FROM STORAGE WITH ID %s",
            survivors.stream()
                .map(this::describe)
                .collect(Collectors.joining("; on another line of commits, ")),
            firstStep,
            tableName,
            Names.literal(idOf(survivors.get(0))));
  }

  /** Each file that may have been the last of one of these tables, for a refusal. */
  static String describe(List<StoredTable> tables, Service service) {
    return tables.stream()
        .flatMap(table -> table.lastFiles(service).stream().map(table::describe))
        .collect(Collectors.joining("; "));
  }
}
