package dev.lakerail.guard.files;

import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/**
 * One listing of a table's {@code metadata/} folder. Every commit writes a file there, through
 * whichever catalog, and a listing costs no catalog quota.
 */
public final class MetadataFolder {
  public final List<FileInfo> files = new ArrayList<>();
  private final FileIO io;

  private MetadataFolder(FileIO io) {
    this.io = io;
  }

  public static MetadataFolder list(FileIO io, String tableFolder) {
    MetadataFolder folder = new MetadataFolder(io);
    FolderListing.forEach(io, tableFolder + "metadata/", folder.files::add);
    return folder;
  }

  /** The other catalogs that have registered the table. */
  public List<String> otherCatalogs(String ownCatalogId) {
    return RegistrationMarker.otherCatalogs(io, files, ownCatalogId);
  }

  /**
   * The last file of each line of commits, newest first. A failed commit starts a second line, and
   * so does a table that was registered at an older file. A line that ended before the newest log
   * begins is left out.
   */
  public List<TableMetadata> heads() {
    List<TableMetadata> heads = new ArrayList<>();
    List<MetadataLog> logs = new ArrayList<>();
    long since = 0;
    for (FileInfo file : metadataFiles()) {
      String path = file.location();
      // A file is never older than its commit, but one that was copied or restored is much younger.
      if ((heads.isEmpty() || file.createdAtMillis() >= since)
          && logs.stream().noneMatch(log -> log.contains(path))) {
        TableMetadata metadata = MetadataFiles.soundMetadata(io, path).orElse(null);
        if (metadata != null) {
          MetadataLog log = new MetadataLog(metadata);
          logs.add(log);
          heads.add(metadata);
          since = Math.max(since, MetadataLog.startOf(metadata));
          long start = since;
          heads.removeIf(
              head ->
                  head.lastUpdatedMillis() < start
                      || (!head.equals(metadata) && log.contains(head.metadataFileLocation())));
        }
      }
    }
    heads.sort(Comparator.comparingLong(TableMetadata::lastUpdatedMillis).reversed());
    return heads;
  }

  /** When another catalog first registered the table. */
  public Optional<Instant> registeredElsewhereAt(String ownCatalogId) {
    return files.stream()
        .filter(file -> RegistrationMarker.isOfOtherCatalog(file.location(), ownCatalogId))
        .map(file -> Instant.ofEpochMilli(file.createdAtMillis()))
        .min(Comparator.naturalOrder());
  }

  private List<FileInfo> metadataFiles() {
    return TableFolder.NEWEST_FIRST.sortedCopy(
        Iterables.filter(files, file -> StoragePaths.isMetadataFile(file.location())));
  }

  /** A metadata file that is newer than a table's, if there is one. */
  public Optional<String> newestAfter(TableMetadata table) {
    return newerThan(new MetadataLog(table), path -> false).keySet().stream().findFirst();
  }

  /**
   * The metadata files that are newer than a known one, leaving out those that a still newer one
   * came from. Lineage and time decide. The number in a name does not, since it starts again after
   * a register.
   *
   * @param isRead names files that the caller has read before, and that are left out too
   * @return the content of each by its path, which is empty if the file can't be parsed
   */
  public Map<String, Optional<TableMetadata>> newerThan(
      MetadataLog known, Predicate<String> isRead) {
    long knownWrittenAt =
        files.stream()
            .filter(file -> known.isCurrent(file.location()))
            .mapToLong(FileInfo::createdAtMillis)
            .findAny()
            .orElse(0);
    // A file that was copied or restored is younger than its commit, so the earlier time counts.
    long since = Math.min(knownWrittenAt, known.updatedAt());
    List<FileInfo> candidates =
        metadataFiles().stream()
            .filter(file -> file.createdAtMillis() >= since)
            .filter(file -> !known.contains(file.location()) && !isRead.test(file.location()))
            .collect(Collectors.toList());
    Map<String, Optional<TableMetadata>> newer = new LinkedHashMap<>();
    List<MetadataLog> logs = new ArrayList<>();
    for (FileInfo file : candidates) {
      String path = file.location();
      if (logs.stream().anyMatch(log -> log.contains(path))) {
        continue;
      }
      try {
        TableMetadata metadata = MetadataFiles.metadata(io, path).orElse(null);
        MetadataLog log = metadata == null ? null : new MetadataLog(metadata);
        if (log != null && known.isFollowedBy(log)) {
          newer.keySet().removeIf(log::contains);
          newer.put(path, Optional.ofNullable(metadata));
          logs.add(log);
        }
      } catch (UncheckedIOException | IllegalArgumentException notMetadata) {
        if (file.createdAtMillis() >= knownWrittenAt) {
          newer.put(path, Optional.empty());
        }
      }
    }
    return newer;
  }
}
