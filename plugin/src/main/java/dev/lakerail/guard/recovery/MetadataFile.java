package dev.lakerail.guard.recovery;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.storage.SoftDeletes;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.relocated.com.google.common.hash.Hashing;

/** What a listing of a bucket shows of one metadata file. */
final class MetadataFile {
  private static final int ID_LENGTH = 12;

  final String path;

  /**
   * When it was committed. A restored copy is younger than that, so the oldest generation tells.
   */
  final Instant writtenAt;

  /** Its live and soft-deleted generations. There is at least one. */
  private final List<StorageObject> generations;

  MetadataFile(List<StorageObject> generations) {
    this.path = SoftDeletes.path(generations.get(0));
    this.generations = generations;
    this.writtenAt =
        Collections.min(
            Lists.transform(generations, one -> SoftDeletes.instant(one.getTimeCreated())));
  }

  FileInfo asListed() {
    return new FileInfo(path, StoredFile.UNKNOWN_SIZE, writtenAt.toEpochMilli());
  }

  /**
   * Made from the path, so that it is the same in every listing and at every step of a recovery.
   */
  static String idOf(String path) {
    return Hashing.sha256()
        .hashString(path, StandardCharsets.UTF_8)
        .toString()
        .substring(0, ID_LENGTH);
  }

  /** The number that leads its name, or -1. */
  long number() {
    return StoragePaths.metadataVersion(path);
  }

  /**
   * Hadoop tables count v1, v2 and so on. A catalog that registers one starts a series of its own.
   */
  boolean isNumberedAfter(MetadataFile other) {
    return other.number() >= 0
        && number() == other.number() + 1
        && isHadoopStyle() == other.isHadoopStyle();
  }

  private boolean isHadoopStyle() {
    return path.startsWith("v", path.lastIndexOf('/') + 1);
  }

  boolean isLive() {
    return generations.stream().anyMatch(one -> one.getSoftDeleteTime() == null);
  }

  /** The generation that was last deleted, even if it has been restored since. */
  Optional<StorageObject> lastDeletion() {
    return generations.stream()
        .filter(one -> one.getSoftDeleteTime() != null && !wasOverwritten(one))
        .max(Comparator.comparing(one -> one.getSoftDeleteTime().getValue()));
  }

  /** Whether it is live, and soft delete holds other content under its name. */
  boolean wasReplaced() {
    return isLive()
        && generations.stream().map(one -> one.getSize() + " " + one.getCrc32c()).distinct().count()
            > 1;
  }

  Optional<Instant> deletedAt() {
    return lastDeletion().map(one -> SoftDeletes.instant(one.getSoftDeleteTime()));
  }

  /**
   * An upload that was sent twice leaves a soft-deleted generation too, of a table that is fine.
   */
  private boolean wasOverwritten(StorageObject deleted) {
    return generations.stream()
        .anyMatch(
            next ->
                next.getGeneration() > deleted.getGeneration()
                    && next.getTimeCreated().getValue() <= deleted.getSoftDeleteTime().getValue());
  }
}
