package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.history.PastState;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.history.RestorePoint;
import dev.lakerail.service.LoadedTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * RESTORE TABLE … AS OF … FROM STORAGE: a RESTORE that first brings back the state's files. It is
 * the only statement that brings back rows which an expiry has erased.
 */
public final class ExpiredRestore {
  /** A clean-up of Lakerail's deletes by a look at the table that is this old at most. */
  private static final Duration LAST_LOOK_HOLDS = Duration.ofSeconds(10);

  private final GuardContext context;
  private final TableIdentifier table;
  private final RestoreCommand restore;
  private final FileRecovery files;

  public ExpiredRestore(GuardContext context, TableIdentifier table, boolean dryRun) {
    this.context = context;
    this.table = table;
    this.restore = new RestoreCommand(context, table);
    this.files = new FileRecovery(context, dryRun);
  }

  /** The row of a RESTORE. */
  public List<Object> run(RestorePoint point) {
    LoadedTable loaded = restore.load();
    PastState past = restore.chooseEvenIfExpired(loaded, point, files::metadata);
    boolean mayBeDeleting = past.rows().filter(rows -> isHalfExpired(rows, loaded)).isPresent();
    FileRecovery.Pass pass = bringBack(past, loaded);
    long count = files.restored.count();
    boolean isGoneForGood =
        pass.isConclusive() && !pass.check.missingFrom(past.rows().orElse(null)).isEmpty();
    if (files.dryRun && count > 0 && !isGoneForGood) {
      return restore.preview(loaded, past, estimate(pass, count));
    }
    List<String> notes = new ArrayList<>();
    if (count > 0) {
      notes.add("It brought back " + Text.count(count, "file") + " from storage.");
    }
    if (mayBeDeleting) {
      notes.add(
          "If the expiry of that state is still running, stop it, and then run RESTORE TABLE "
              + context.names.table(table)
              + " FROM STORAGE.");
    }
    List<Object> row = restore.run(loaded, past, files.dryRun, notes);
    if (!files.dryRun) {
      checkAgain(loaded, mayBeDeleting && !RestoreCommand.changedNothing(row));
    }
    return row;
  }

  /** The table has lost the snapshot, and its manifest list has not been deleted yet. */
  private static boolean isHalfExpired(Snapshot snapshot, LoadedTable loaded) {
    return loaded.metadata().snapshot(snapshot.snapshotId()) == null
        && loaded.io().newInputFile(snapshot.manifestListLocation()).exists();
  }

  /** An expiry that is still deleting does not know that its files are wanted again. */
  private void checkAgain(LoadedTable loaded, boolean mayBeDeleting) {
    if (mayBeDeleting) {
      try {
        context.time.sleep(LAST_LOOK_HOLDS);
      } catch (InterruptedException e) {
        throw Parallel.cancelled();
      }
    }
    Optional<FileRecovery.Pass> pass =
        new RepairCommand(context, table, files).repair(loaded.metadata().metadataFileLocation());
    if (pass.isPresent() && !pass.get().isReadable()) {
      throw ErrorCode.RECOVERY_INCOMPLETE.exception(
          "The restore of %1$s was committed, but another client has deleted %2$s since. RESTORE"
              + " TABLE %1$s FROM STORAGE says what can still be done.",
          context.names.table(table),
          pass.get().check.describe(pass.get().metadata.currentSnapshot()));
    }
  }

  /** A table that has been purged meanwhile keeps its files deleted. */
  private FileRecovery.Pass bringBack(PastState past, LoadedTable loaded) {
    return files.restore(
        past.metadata,
        past.rows().stream().collect(Collectors.toList()),
        () -> restore.load().metadata().uuid().equals(loaded.metadata().uuid()));
  }

  private static String estimate(FileRecovery.Pass pass, long count) {
    return pass.isConclusive()
        ? "It would bring back " + Text.count(count, "file") + " from storage."
        : "It would bring back the state's manifests from storage. They can't be read before that,"
            + " so this does not show whether the state will be whole.";
  }
}
