package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Plan;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.io.FileIO;

/**
 * Looks for files in a table's folder that its metadata doesn't name. A purge leaves these strays.
 */
final class UnreferencedFiles {
  /** A table can hold a nested one of any size, and the purge shouldn't wait for its listing. */
  private static final int MOST_LISTED = 100_000;

  private UnreferencedFiles() {}

  static List<FileRow> find(Plan plan, FileIO io) {
    return list(plan, io, false);
  }

  /**
   * After a purge. The same listing shows which objects that stand for folders are empty now, and
   * they are deleted.
   */
  static List<FileRow> findAndTidy(Plan plan, FileIO io) {
    return list(plan, io, true);
  }

  private static List<FileRow> list(Plan plan, FileIO io, boolean tidies) {
    EmptyFolders folders = new EmptyFolders(Instant.ofEpochMilli(Long.MAX_VALUE));
    Tally strays = new Tally();
    AtomicInteger others = new AtomicInteger();
    try {
      FolderListing.forEachObjectWhile(
          io,
          plan.folder,
          file -> {
            folders.add(file);
            if (FolderListing.isFolder(file) || plan.files.contains(file.location())) {
              return true;
            }
            if (!plan.isClaimed(StoragePaths.normalize(file.location()))) {
              strays.add(file.location(), file.size());
            }
            return others.incrementAndGet() < MOST_LISTED;
          });
      if (tidies && others.get() < MOST_LISTED) {
        folders.delete(io);
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      String why = "any strays: the location can't be listed (" + Text.clause(e) + ")";
      return List.of(FileRow.whole(FileRow.Outcome.KEEP, why));
    }
    String reason =
        "in the location, but not named by the metadata"
            + (others.get() < MOST_LISTED ? "" : "; there may be more");
    return strays.count() == 0
        ? List.of()
        : List.of(new FileRow(FileRow.Outcome.KEEP, "stray", strays, reason));
  }
}
