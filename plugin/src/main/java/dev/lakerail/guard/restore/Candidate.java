package dev.lakerail.guard.restore;

import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.storage.ListedObject;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.relocated.com.google.common.hash.Hashing;
import org.jspecify.annotations.Nullable;

/** A table that storage may give back: a folder, and the last metadata file in it. */
final class Candidate {
  private static final int ID_LENGTH = 12;

  final String name;
  final String folder;
  final String metadataLocation;

  /** The trash record that names this metadata file, if there is one. */
  final @Nullable TrashRecord record;

  /** A metadata file in the folder with a higher version than the one that the record names. */
  final @Nullable String newerMetadata;

  /** The generations of the metadata file, live and soft-deleted. There is at least one. */
  private final List<ListedObject> copies;

  Candidate(
      String name,
      String folder,
      List<ListedObject> copies,
      @Nullable TrashRecord record,
      @Nullable String newerMetadata) {
    this.name = name;
    this.folder = folder;
    this.metadataLocation = copies.get(0).path;
    this.copies = copies;
    this.record = record;
    this.newerMetadata = newerMetadata;
  }

  String id() {
    return record != null ? record.id() : pathId();
  }

  boolean hasId(String id) {
    return id().equalsIgnoreCase(id) || pathId().equalsIgnoreCase(id);
  }

  /**
   * Made from the path, so that it is the same in every listing and at every step of a recovery.
   */
  private String pathId() {
    return Hashing.sha256()
        .hashString(metadataLocation, StandardCharsets.UTF_8)
        .toString()
        .substring(0, ID_LENGTH);
  }

  boolean hasLiveMetadata() {
    return copies.stream().anyMatch(copy -> copy.deletedAt == null);
  }

  /** The last deletion of the metadata file, even if it has been restored since. */
  Optional<ListedObject> lastDeletion() {
    return copies.stream()
        .filter(copy -> copy.deletedAt != null && !wasOverwritten(copy, copy.deletedAt))
        .max(Comparator.comparing(copy -> Objects.requireNonNull(copy.deletedAt)));
  }

  /**
   * An upload that was sent twice leaves a soft-deleted generation too, of a table that is fine.
   */
  private boolean wasOverwritten(ListedObject copy, Instant deletedAt) {
    return copies.stream()
        .anyMatch(next -> next.generation > copy.generation && !next.createdAt.isAfter(deletedAt));
  }

  boolean isHalfPurged() {
    return record != null && record.isBeingPurged();
  }

  /** Whether a plain UNDROP would take it. */
  boolean isRestorableFromTrash() {
    return record != null && !record.isBeingPurged() && hasLiveMetadata();
  }

  /** The table's last commit. A restored copy is younger than that, so the oldest copy tells. */
  Instant writtenAt() {
    return copies.stream().map(copy -> copy.createdAt).min(Comparator.naturalOrder()).orElseThrow();
  }

  /** When it was dropped, or at least purged. Null if another client dropped it without a purge. */
  @Nullable Instant droppedAt() {
    return record != null
        ? record.droppedAt()
        : lastDeletion().map(copy -> copy.deletedAt).orElse(null);
  }

  /** A name has one table at a time, so one that was written after the other's end is the newer. */
  boolean follows(Candidate other) {
    Instant otherEnd = other.lastDeletion().map(copy -> copy.deletedAt).orElse(other.writtenAt());
    return !folder.equals(other.folder) && writtenAt().isAfter(otherEnd);
  }

  @Override
  public String toString() {
    return String.format(
        "id %s, last written at %s, in %s",
        Names.literal(id()), Timestamps.format(writtenAt()), metadataLocation);
  }
}
