package dev.lakerail.guard.files;

import org.apache.iceberg.TableMetadata;

/**
 * Where one metadata file stands in its table's lineage. It is small enough to keep for each table.
 */
public final class MetadataLog {
  private final String current;
  private final long updatedAt;
  private final PathHashSet files = new PathHashSet();

  public MetadataLog(TableMetadata metadata) {
    this.current = StoragePaths.normalize(metadata.metadataFileLocation());
    this.updatedAt = metadata.lastUpdatedMillis();
    files.add(current);
    metadata.previousFiles().forEach(entry -> files.add(StoragePaths.normalize(entry.file())));
  }

  /** The time of the oldest commit that a metadata file's log still has. */
  public static long startOf(TableMetadata metadata) {
    return metadata.previousFiles().isEmpty()
        ? metadata.lastUpdatedMillis()
        : metadata.previousFiles().get(0).timestampMillis();
  }

  /** Whether a path is this metadata file, or one that it came from. */
  public boolean contains(String path) {
    return files.contains(StoragePaths.normalize(path));
  }

  boolean isCurrent(String path) {
    return current.equals(StoragePaths.normalize(path));
  }

  long updatedAt() {
    return updatedAt;
  }

  /** Whether other metadata descends from this file, or was committed no earlier. */
  boolean isFollowedBy(MetadataLog other) {
    return other.files.contains(current) || other.updatedAt >= updatedAt;
  }
}
