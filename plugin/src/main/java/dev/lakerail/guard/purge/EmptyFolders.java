package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.storage.CheckedDeletes;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;

/**
 * The empty objects that stand for folders, as one listing shows them. Those with nothing under
 * them can go.
 */
public final class EmptyFolders {
  private final Instant olderThan;
  private final Set<String> candidates = new TreeSet<>();
  private final Set<String> inUse = new HashSet<>();

  /** A younger one may be a running write's, and keeps those above it too. */
  public EmptyFolders(Instant olderThan) {
    this.olderThan = olderThan;
  }

  /** Lists a folder, and deletes the empty ones in it, itself included. */
  public static void deleteUnder(FileIO io, String folder, Instant olderThan) {
    EmptyFolders folders = new EmptyFolders(olderThan);
    FolderListing.forEachObjectWhile(
        io,
        folder,
        object -> {
          folders.add(object);
          return true;
        });
    folders.delete(io);
  }

  public void add(FileInfo object) {
    String path = object.location();
    if (FolderListing.isFolder(object)
        && object.size() == 0
        && object.createdAtMillis() < olderThan.toEpochMilli()) {
      candidates.add(path);
    } else if (inUse.add(StoragePaths.parent(path))) {
      inUse.addAll(StoragePaths.ancestors(path));
    }
  }

  /** One that stays holds no data, and the next clean-up tries again. */
  void delete(FileIO io) {
    try {
      for (List<String> batch :
          Iterables.partition(Sets.difference(candidates, inUse), CheckedDeletes.BATCH_SIZE)) {
        CheckedDeletes.delete(io, batch);
      }
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }
}
