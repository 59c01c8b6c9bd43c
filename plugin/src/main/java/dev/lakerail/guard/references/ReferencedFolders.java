package dev.lakerail.guard.references;

import dev.lakerail.guard.files.ExternalFolders;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataLog;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredManifest;
import dev.lakerail.service.LoadedTable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** One live table, while its manifests are read. Its metadata isn't kept, as that can be 1 MB. */
public final class ReferencedFolders {
  final TableIdentifier table;
  final String uuid;
  final String folder;
  final String metadataLocation;
  final MetadataLog log;
  final FileIO io;
  final ExternalFolders external;

  /** The manifest lists that are still to be read. */
  final List<StoredManifest> lists;

  final Map<String, StoredManifest> manifests = new ConcurrentHashMap<>();

  /** Snapshots that a dry run would have expired, whose files don't count. */
  Set<Long> ignoredSnapshots = Set.of();

  /** A manifest or a manifest list that is missing or damaged. */
  volatile @Nullable String damagedFile;

  volatile boolean hasExternalManifestEntries;
  volatile @Nullable String failure;

  /** Throws for a table whose format is too new. */
  ReferencedFolders(TableIdentifier table, LoadedTable loaded) {
    this(table, loaded, MetadataFiles.manifestLists(loaded.metadata()));
  }

  private ReferencedFolders(TableIdentifier table, LoadedTable loaded, List<StoredManifest> lists) {
    TableMetadata metadata = loaded.metadata();
    this.table = table;
    this.uuid = metadata.uuid();
    this.folder = StoragePaths.folder(metadata.location());
    this.metadataLocation = metadata.metadataFileLocation();
    this.log = new MetadataLog(metadata);
    this.io = loaded.io();
    this.external = new ExternalFolders(folder);
    this.lists = lists;
    MetadataFiles.namedBy(metadata).forEach(file -> external.accept(file.path));
    lists.forEach(list -> external.accept(list.path));
  }

  /** Takes the result from a caller that has read the manifests itself. */
  public ReferencedFolders alreadyRead(
      Set<String> externalFolders, @Nullable String unsoundFile, Set<Long> expiredSnapshots) {
    external.addAll(externalFolders);
    damagedFile = unsoundFile;
    ignoredSnapshots = expiredSnapshots;
    return this;
  }

  /** For the table that is being checked, whose caller reads its manifests. */
  public static ReferencedFolders unread(TableIdentifier table, LoadedTable loaded) {
    return new ReferencedFolders(table, loaded, List.of());
  }

  void addManifestFolders(Set<String> folders) {
    if (!folders.isEmpty()) {
      hasExternalManifestEntries = true;
      external.addAll(folders);
    }
  }
}
