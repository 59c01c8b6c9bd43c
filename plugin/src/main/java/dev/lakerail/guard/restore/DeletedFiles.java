package dev.lakerail.guard.restore;

import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.storage.ListedObject;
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

/**
 * The soft-deleted copies of a table's files. Each folder is listed once, when it is first needed.
 */
public final class DeletedFiles {
  private final SoftDeletes storage;
  private final String tableFolder;
  private final Map<String, Map<String, ListedObject>> byFolder = new HashMap<>();
  private final Set<String> foldersWithoutSoftDelete = new HashSet<>();

  public DeletedFiles(SoftDeletes storage, String tableFolder) {
    this.storage = storage;
    this.tableFolder = tableFolder;
  }

  /** The newest soft-deleted generation of a file. */
  public Optional<ListedObject> copyOf(String path) {
    return SoftDeletes.isInCloudStorage(path)
        ? Optional.ofNullable(listing(folderOf(path)).get(path))
        : Optional.empty();
  }

  /** The deleted objects in the table's folder that are not live again, whatever named them. */
  List<ListedObject> notAmong(LiveFiles live) {
    return listing(tableFolder).values().stream()
        .filter(object -> !live.wasListed(object.path))
        .filter(
            object ->
                StoragePaths.homeFolders(tableFolder).stream().anyMatch(object.path::startsWith))
        .collect(Collectors.toList());
  }

  static Optional<Instant> firstErasure(List<ListedObject> objects) {
    return objects.stream()
        .flatMap(object -> Stream.ofNullable(object.erasedAt))
        .min(Comparator.naturalOrder());
  }

  /** A sentence on why this file has no soft-deleted copy, and what can still be done. */
  public String whyGone(String path) {
    String folder = folderOf(path);
    if (!SoftDeletes.isInCloudStorage(path)) {
      return "They are not in Cloud Storage.";
    }
    listing(folder);
    return whyGone(storage, folder, !foldersWithoutSoftDelete.contains(folder));
  }

  static String whyGone(SoftDeletes storage, String folder, boolean softDeleteIsOn) {
    if (storage.hasNoncurrentVersions(folder)) {
      return "The bucket has object versioning, so deleted files are noncurrent versions, which"
          + " Lakerail does not restore. List them with gcloud storage ls --all-versions, under "
          + folder
          + ", copy each back to its name with gcloud storage cp, and run the statement again.";
    }
    return softDeleteIsOn
        ? "Cloud Storage erases deleted files when the bucket's soft-delete window ends. After"
            + " that, only a backup can bring them back."
        : "The bucket has soft delete off. If it was on when the files were deleted, turn it on"
            + " again and repeat the statement. Otherwise only a backup can bring them back.";
  }

  private String folderOf(String path) {
    return path.startsWith(tableFolder)
        ? tableFolder
        : path.substring(0, path.lastIndexOf('/') + 1);
  }

  private Map<String, ListedObject> listing(String folder) {
    return byFolder.computeIfAbsent(
        folder,
        unused -> {
          Map<String, ListedObject> newest = new HashMap<>();
          // Generations are listed in rising order.
          if (!storage.listDeleted(folder, null, object -> newest.put(object.path, object))) {
            foldersWithoutSoftDelete.add(folder);
          }
          return newest;
        });
  }
}
