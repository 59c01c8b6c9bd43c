package dev.lakerail.guard.files;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.storage.SoftDeletes;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;

/**
 * The soft-deleted copies of a table's files. Each folder is listed once, when it is first needed.
 */
public final class DeletedFiles {
  private final SoftDeletes storage;
  private final String tableFolder;
  private final Map<String, Map<String, StorageObject>> byFolder = new HashMap<>();
  private final Set<String> foldersWithoutSoftDelete = new HashSet<>();

  public DeletedFiles(FileIO callerStorage, String tableFolder) {
    this.storage = SoftDeletes.of(callerStorage);
    this.tableFolder = tableFolder;
  }

  /** The newest soft-deleted generation of a file. */
  public Optional<StorageObject> copyOf(StoredFile file) {
    return SoftDeletes.isInCloudStorage(file.path)
        ? Optional.ofNullable(listing(folderOf(file.path)).get(file.path))
        : Optional.empty();
  }

  /** The deleted objects in the table's data and metadata folders that the check did not list. */
  public List<StorageObject> notListedBy(FileCheck check) {
    List<String> home = StoragePaths.homeFolders(tableFolder);
    return listing(tableFolder).entrySet().stream()
        .filter(
            file ->
                !check.wasListed(file.getKey())
                    && home.stream().anyMatch(file.getKey()::startsWith))
        .map(Map.Entry::getValue)
        .collect(Collectors.toList());
  }

  public static Optional<Instant> firstErasure(List<StorageObject> objects) {
    return objects.stream()
        .flatMap(object -> Stream.ofNullable(object.getHardDeleteTime()))
        .map(SoftDeletes::instant)
        .min(Comparator.naturalOrder());
  }

  /** A sentence on why this file has no soft-deleted copy, and what can still be done. */
  public String whyGone(String path) {
    if (!SoftDeletes.isInCloudStorage(path)) {
      return "They are not in Cloud Storage.";
    }
    String folder = folderOf(path);
    if (storage.hasNoncurrentVersions(folder)) {
      return "The bucket has object versioning, so deleted files are noncurrent versions, which"
          + " Lakerail does not restore. List them with gcloud storage ls --all-versions, under "
          + folder
          + ", copy each back to its name with gcloud storage cp, and run the statement again.";
    }
    listing(folder);
    return foldersWithoutSoftDelete.contains(folder)
        ? "The bucket has soft delete off. If it was on when the files were deleted, turn it on"
            + " again and repeat the statement. Otherwise only a backup can bring them back."
        : "Cloud Storage erases deleted files when the bucket's soft-delete window ends. After"
            + " that, only a backup can bring them back.";
  }

  private String folderOf(String path) {
    return path.startsWith(tableFolder)
        ? tableFolder
        : path.substring(0, path.lastIndexOf('/') + 1);
  }

  private Map<String, StorageObject> listing(String folder) {
    return byFolder.computeIfAbsent(
        folder,
        unused -> {
          Map<String, StorageObject> newest = new HashMap<>();
          if (!storage.listDeleted(
              folder, null, object -> newest.put(SoftDeletes.path(object), object))) {
            foldersWithoutSoftDelete.add(folder);
          }
          return newest;
        });
  }
}
