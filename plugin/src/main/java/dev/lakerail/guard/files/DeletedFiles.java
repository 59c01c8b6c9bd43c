package dev.lakerail.guard.files;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.storage.SoftDeletes;
import java.time.Instant;
import java.util.ArrayList;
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
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/**
 * The soft-deleted copies of a table's files. Each folder is listed once, when it is first needed.
 */
public final class DeletedFiles {
  private final SoftDeletes storage;
  private final String tableFolder;
  private final Map<String, Map<String, List<StorageObject>>> byFolder = new HashMap<>();
  private final Set<String> foldersWithoutSoftDelete = new HashSet<>();

  public DeletedFiles(FileIO callerStorage, String tableFolder) {
    this.storage = SoftDeletes.of(callerStorage);
    this.tableFolder = tableFolder;
  }

  /** The newest soft-deleted generation that has the file's length. */
  public Optional<StorageObject> copyOf(StoredFile file) {
    return copiesOf(file).stream().findFirst();
  }

  /** The soft-deleted generations that have the file's length, newest first. */
  public List<StorageObject> copiesOf(StoredFile file) {
    return SoftDeletes.isInCloudStorage(file.path)
        ? Lists.reverse(listing(folderOf(file.path)).getOrDefault(file.path, List.of())).stream()
            .filter(copy -> FileCheck.hasLength(file.size, copy.getSize().longValue()))
            .collect(Collectors.toList())
        : List.of();
  }

  /**
   * The deleted objects in the table's data and metadata folders that the check did not list again.
   */
  public List<StorageObject> notListedBy(FileCheck check) {
    List<String> home = StoragePaths.homeFolders(tableFolder);
    List<StorageObject> deleted = new ArrayList<>();
    listing(tableFolder)
        .forEach(
            (path, copies) -> {
              if (home.stream().anyMatch(path::startsWith)
                  && copies.stream()
                      .noneMatch(copy -> check.wasListed(path, copy.getSize().longValue()))) {
                deleted.add(Iterables.getLast(copies));
              }
            });
    return deleted;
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

  private Map<String, List<StorageObject>> listing(String folder) {
    return byFolder.computeIfAbsent(
        folder,
        unused -> {
          Map<String, List<StorageObject>> copies = new HashMap<>();
          if (!storage.listDeleted(
              folder,
              null,
              object ->
                  copies
                      .computeIfAbsent(SoftDeletes.path(object), path -> new ArrayList<>(1))
                      .add(object))) {
            foldersWithoutSoftDelete.add(folder);
          }
          return copies;
        });
  }
}
