package dev.lakerail.guard.maintenance;

import dev.lakerail.guard.files.ExternalFolders;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.files.PathHashSet;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.StoredManifest;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.rules.OrphanRules;
import dev.lakerail.guard.rules.PendingFlinkFiles;
import dev.lakerail.storage.CheckedDeletes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;

/**
 * The files that a live table itself no longer needs: those that only its expired snapshots read,
 * and orphans. Each manifest is read once, and the paths that stay are held only as hashes.
 */
final class UnusedFiles {
  final String folder;
  final FileSet expired = new FileSet();
  final FileSet orphans = new FileSet();

  /**
   * Files that nothing references, and that are too young to be orphans. Only an erasure counts
   * them.
   */
  final Tally young = new Tally();

  /** Files that would be orphans, but that a Flink job may yet commit. */
  final Tally pending = new Tally();

  /** Files that the table reads and that are missing, damaged or of another length. */
  final Tally missing = new Tally();

  /**
   * The missing or damaged manifests and manifest lists of the snapshots that stay, and of the
   * expired.
   */
  final SortedSet<String> unsoundOfKept = new TreeSet<>();

  final SortedSet<String> unsoundOfExpired = new TreeSet<>();
  final ExternalFolders external;

  /** Whether {@code data/} holds objects that stand for folders. */
  boolean hasFolderObjects;

  private UnusedFiles(String folder) {
    this.folder = folder;
    this.external = new ExternalFolders(folder);
  }

  /** With no search, no orphans are looked for. {@code listed} spares it one listing. */
  static UnusedFiles find(
      TableFiles tableFiles,
      Expiry expiry,
      FileIO io,
      @Nullable OrphanSearch search,
      @Nullable MetadataFolder listed,
      PendingFlinkFiles flink) {
    UnusedFiles unused = new UnusedFiles(StoragePaths.folder(expiry.stored.location()));
    if (search != null || !expiry.expiredIds.isEmpty()) {
      unused.new Finder(expiry, search, flink).run(tableFiles, io, listed);
    }
    return unused;
  }

  boolean isEmpty() {
    return expired.isEmpty() && orphans.isEmpty();
  }

  /** Whether they would fit in one batch of deletes. */
  boolean areFew() {
    return Iterables.isEmpty(
        Iterables.skip(Iterables.concat(expired, orphans), CheckedDeletes.BATCH_SIZE));
  }

  /** Why the orphans may not be orphans, as a clause. */
  @Nullable String doubtAboutOrphans(String table) {
    if (!unsoundOfKept.isEmpty()) {
      return unsoundOfKept.first()
          + " is missing or damaged, and may name them; RESTORE TABLE "
          + table
          + " FROM STORAGE may bring it back";
    }
    return unsoundOfExpired.isEmpty()
        ? null
        : unsoundOfExpired.first()
            + " of an expired snapshot is missing or damaged; the next VACUUM deletes them";
  }

  /** Holds the table's paths, which are let go once the unused files are known. */
  private final class Finder {
    private final Expiry expiry;
    private final @Nullable OrphanSearch search;
    private final List<String> home = StoragePaths.homeFolders(folder);
    private final PathHashSet referenced = new PathHashSet();
    private final PathHashSet listed = new PathHashSet();
    private final FileSet oldFiles = new FileSet();
    private final FileSet youngFiles = new FileSet();

    private final PendingFlinkFiles flink;
    private final PathHashSet maybeFlinks = new PathHashSet();

    /**
     * Paths that the table references under another scheme or bucket, by their path in this one.
     */
    private final Map<String, String> lookalikes = new ConcurrentHashMap<>();

    private final String bucket = StoragePaths.bucket(folder);
    private boolean listedHome;

    Finder(Expiry expiry, @Nullable OrphanSearch search, PendingFlinkFiles flink) {
      this.flink = flink;
      this.expiry = expiry;
      this.search = search;
    }

    void run(TableFiles tableFiles, FileIO io, @Nullable MetadataFolder metadata) {
      if (search != null) {
        list(search, io, metadata);
      }
      Set<String> freedStatistics = freedStatistics();
      List<StoredFile> named = new ArrayList<>(MetadataFiles.namedBy(expiry.before));
      named.addAll(MetadataFiles.namedBy(expiry.stored));
      named.stream().filter(file -> !freedStatistics.contains(file.path)).forEach(this::keep);

      Set<String> seenManifests = ConcurrentHashMap.newKeySet();
      List<StoredManifest> keptLists = MetadataFiles.manifestLists(expiry.keptSnapshots());
      unsoundOfKept.addAll(tableFiles.walk(keptLists, io, seenManifests, this::keep));
      unsoundOfKept.forEach(path -> missing.add(path, StoredFile.UNKNOWN_SIZE));

      List<StoredManifest> expiredLists = MetadataFiles.manifestLists(expiry.expiredSnapshots());
      unsoundOfExpired.addAll(tableFiles.walk(expiredLists, io, seenManifests, this::free));
      named.stream().filter(file -> freedStatistics.contains(file.path)).forEach(this::free);

      if (search != null) {
        // What an earlier clean-up deleted of these is missing now, which is no damage.
        tableFiles.walk(
            MetadataFiles.manifestLists(search.expiredEarlier),
            io,
            seenManifests,
            this::freeIfListed);
        addOrphans(search);
        for (StoredFile file : youngFiles) {
          if (!referenced.contains(file.normalized())) {
            young.add(file.path, file.size);
          }
        }
      }
    }

    private void list(OrphanSearch where, FileIO io, @Nullable MetadataFolder metadata) {
      List<String> searched = OrphanRules.foldersToSearch(folder, where.location);
      BiConsumer<StoredFile, @Nullable Long> addOld =
          (file, createdAt) -> {
            if (OrphanRules.mayBeOrphan(file.normalized(), folder, searched)) {
              oldFiles.add(file);
              if (flink.mayInclude(file.normalized(), createdAt)) {
                maybeFlinks.add(file.normalized());
              }
            }
          };
      if (where.fileList != null) {
        where
            .fileList
            .apply(Objects.requireNonNullElse(where.location, expiry.stored.location()))
            .forEachRemaining(
                path ->
                    addOld.accept(
                        new StoredFile(FileKind.ORPHAN, path, StoredFile.UNKNOWN_SIZE), null));
        return;
      }

      Consumer<FileInfo> add =
          file -> {
            StoredFile stored = new StoredFile(FileKind.ORPHAN, file.location(), file.size());
            listed.add(withLength(stored));
            if (file.createdAtMillis() < where.olderThan.toEpochMilli()) {
              addOld.accept(stored, file.createdAtMillis());
            } else if (where.countsYoung
                && OrphanRules.mayBeOrphan(stored.normalized(), folder, searched)) {
              youngFiles.add(stored);
            }
          };
      listedHome = searched.equals(home);
      if (listedHome && metadata != null) {
        metadata.files.forEach(add);
        FolderListing.forEachObjectWhile(
            io,
            home.get(0),
            object -> {
              if (FolderListing.isFolder(object)) {
                hasFolderObjects = true;
              } else {
                add.accept(object);
              }
              return true;
            });
      } else {
        searched.forEach(searchedFolder -> FolderListing.forEach(io, searchedFolder, add));
      }
    }

    private void keep(StoredFile file) {
      String path = file.normalized();
      if (!referenced.add(path)) {
        return;
      }
      if (home.stream().anyMatch(path::startsWith)) {
        // The walk finds out about manifests, and no reader needs an old metadata file.
        boolean needed = file.kind.holdsRows() || file.kind == FileKind.STATISTICS;
        if (listedHome && needed && !listed.contains(withLength(file))) {
          missing.add(file.path, file.size);
        }
        return;
      }
      external.accept(path);
      String inThisBucket = bucket + path.substring(StoragePaths.bucket(path).length());
      if (!inThisBucket.equals(path) && inThisBucket.startsWith(folder)) {
        lookalikes.put(inThisBucket, file.path);
      }
    }

    private String withLength(StoredFile file) {
      return file.normalized() + " " + file.size;
    }

    /**
     * A missing or damaged manifest of a snapshot that stays may name any data file or other
     * manifest.
     */
    private void free(StoredFile file) {
      boolean certain =
          unsoundOfKept.isEmpty()
              || file.kind == FileKind.MANIFEST_LIST
              || file.kind == FileKind.STATISTICS;
      String path = file.normalized();
      if (referenced.add(path) && certain && !lookalikes.containsKey(path)) {
        expired.add(file);
      }
    }

    private void freeIfListed(StoredFile file) {
      if (listed.contains(withLength(file))) {
        free(file);
      }
    }

    private void addOrphans(OrphanSearch where) {
      for (StoredFile file : oldFiles) {
        String path = file.normalized();
        String lookalike = lookalikes.get(path);
        if (!referenced.contains(path)
            && (lookalike == null || !where.isSameStorage.test(lookalike, file.path))) {
          if (maybeFlinks.contains(path)) {
            pending.add(file.path, file.size);
          } else {
            orphans.add(file);
          }
        }
      }
    }

    private Set<String> freedStatistics() {
      Set<String> paths = statistics(expiry.before);
      paths.removeAll(statistics(expiry.after));
      // The answer to a commit need not list every snapshot, so only the expired ones count.
      expiry.before.statisticsFiles().stream()
          .filter(file -> !expiry.expiredIds.contains(file.snapshotId()))
          .forEach(file -> paths.remove(file.path()));
      expiry.before.partitionStatisticsFiles().stream()
          .filter(file -> !expiry.expiredIds.contains(file.snapshotId()))
          .forEach(file -> paths.remove(file.path()));
      return paths;
    }

    private Set<String> statistics(TableMetadata table) {
      Set<String> paths = new HashSet<>();
      table.statisticsFiles().forEach(file -> paths.add(file.path()));
      table.partitionStatisticsFiles().forEach(file -> paths.add(file.path()));
      return paths;
    }
  }
}
