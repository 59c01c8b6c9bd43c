package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.DeletedFiles;
import dev.lakerail.guard.files.FileCheck;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.service.LoadedTable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Looks for the files of some snapshots, before a commit relies on them. */
final class StateCheck {
  private final GuardContext context;
  private final String folder;
  private final FileCheck check;

  StateCheck(GuardContext context, LoadedTable loaded) {
    this.context = context;
    this.folder = StoragePaths.folder(loaded.metadata().location());
    this.check = new FileCheck(context, loaded.io(), folder);
  }

  /** Runs work before a commit. Another client's expiry can delete its files after the check. */
  static <T> T relyingOnFiles(String table, Supplier<T> work) {
    try {
      return work.get();
    } catch (UncheckedIOException | NotFoundException e) {
      Parallel.checkCancelled();
      throw ErrorCode.TABLE_UNREADABLE.exception(
          e,
          "Cannot change %s: storage failed, or another client has just deleted a file that is"
              + " needed (%s). No commit was made. Run the statement again.",
          table,
          Text.clause(e));
    }
  }

  StateCheck run(List<Snapshot> snapshots) {
    check.run(snapshots);
    return this;
  }

  SortedSet<String> missingFrom(@Nullable Snapshot snapshot) {
    return check.missingFrom(snapshot);
  }

  /** A manifest or manifest list that is missing or damaged. */
  Optional<String> unreadableIn(@Nullable Snapshot snapshot) {
    return missingFrom(snapshot).stream()
        .filter(path -> !check.file(path).kind.holdsRows())
        .findFirst();
  }

  /**
   * @param fromStorage the statement that brings the snapshot's files back
   */
  void requireWhole(String table, @Nullable Snapshot snapshot, String fromStorage) {
    if (snapshot != null && !missingFrom(snapshot).isEmpty()) {
      throw ErrorCode.TABLE_UNREADABLE.exception(
          "Cannot restore %s: snapshot %d lacks %s. Nothing was changed. %s",
          table,
          snapshot.snapshotId(),
          check.describe(snapshot),
          adviceOn(table, snapshot, fromStorage));
    }
  }

  private String adviceOn(String table, Snapshot snapshot, String fromStorage) {
    try {
      DeletedFiles deleted = new DeletedFiles(context.service.callerStorage(), folder);
      return missingFrom(snapshot).stream()
          .filter(path -> deleted.copyOf(check.file(path)).isEmpty())
          .findFirst()
          .map(
              gone ->
                  String.format(
                      "FROM STORAGE can't bring back %s. %s DESCRIBE HISTORY %s lists other states,"
                          + " which may be whole.",
                      gone, deleted.whyGone(gone), table))
          .orElse("The bucket still has them. Run " + fromStorage + ".");
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return fromStorage
          + " may bring them back. That needs roles/storage.objectUser on the bucket, and this"
          + " caller can't list its deleted files.";
    }
  }
}
