package dev.lakerail.guard.recovery;

import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.history.PastState;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.history.RestorePoint;
import dev.lakerail.service.LoadedTable;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * RESTORE TABLE … AS OF … FROM STORAGE: a RESTORE that first brings back the state's files. It is
 * the only statement that brings back rows which an expiry has erased.
 */
public final class ExpiredRestore {
  private final RestoreCommand restore;
  private final FileRecovery files;

  public ExpiredRestore(GuardContext context, TableIdentifier table, boolean dryRun) {
    this.restore = new RestoreCommand(context, table);
    this.files = new FileRecovery(context, dryRun);
  }

  /** The row of a RESTORE. */
  public List<Object> run(RestorePoint point) {
    LoadedTable loaded = restore.load();
    PastState past = restore.chooseEvenIfExpired(loaded, point, files::metadata);
    FileRecovery.Pass pass = bringBack(past, loaded);
    long count = files.restored.count();
    boolean isGoneForGood =
        pass.isConclusive() && !pass.check.missingFrom(past.rows().orElse(null)).isEmpty();
    if (files.dryRun && count > 0 && !isGoneForGood) {
      return restore.preview(loaded, past, estimate(pass, count));
    }
    String note =
        count == 0 ? null : "It brought back " + Text.count(count, "file") + " from storage.";
    List<Object> row = restore.run(loaded, past, files.dryRun, note);
    if (count > 0) {
      // An expiry that is still deleting does not know that its files are wanted again.
      bringBack(past, loaded);
    }
    return row;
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
