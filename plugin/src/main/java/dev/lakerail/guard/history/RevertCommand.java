package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.LoadedTable;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/** REVERT for one table: undoes one commit or one job's commits, and keeps the others. */
public final class RevertCommand {
  private final GuardContext context;
  private final TableIdentifier table;
  private final String name;
  private final RestoreCommand restore;

  public RevertCommand(GuardContext context, TableIdentifier table) {
    this.context = context;
    this.table = table;
    this.name = context.names.table(table);
    this.restore = new RestoreCommand(context, table);
  }

  /** Name, version, records, change, undo, note. */
  public List<Object> run(long version, boolean dryRun) {
    Supplier<PendingUndo> plan = () -> planVersion(restore.load(), version);
    return plan.get().runOrPlanAgain(context, dryRun, plan);
  }

  private PendingUndo planVersion(LoadedTable loaded, long version) {
    TableMetadata base = loaded.metadata();
    Snapshot commit = base.snapshot(version);
    if (commit == null) {
      throw ErrorCode.NOT_IN_HISTORY.exception(
          "Cannot revert %1$s: it has no snapshot %2$d, or that snapshot has expired. Nothing was"
              + " changed. DESCRIBE HISTORY %1$s lists each commit and its version.",
          name, version);
    }
    MainLine line = new MainLine(base, base.currentSnapshot(), commit::equals);
    if (line.hasUndone(commit)) {
      return unchanged(loaded).because("That commit has been undone already.");
    } else if (isCutOff(commit, line, base)) {
      throw cutOff(base, commit);
    } else if (!line.contains(commit)) {
      throw ErrorCode.REVERT_REFUSED.exception(
          "Cannot revert %1$s: snapshot %2$d is not an ancestor of the current one. It is on a"
              + " branch, or a REPLACE or rollback has undone it. Nothing was changed. DESCRIBE"
              + " HISTORY %1$s lists each state.",
          name, version);
    }
    return planCommits(loaded, line, List.of(commit));
  }

  /** Whether it may be part of the present rows, though the line does not lead to it. */
  static boolean isCutOff(Snapshot commit, MainLine line, TableMetadata base) {
    Snapshot oldest = MainLine.oldestAncestor(base);
    return line.isUnexplained(commit)
        || (oldest != null
            && oldest.parentId() != null
            && commit.sequenceNumber() < oldest.sequenceNumber());
  }

  RuntimeException cutOff(TableMetadata base, Snapshot commit) {
    return RevertPlanner.refusal(
        name,
        base,
        commit,
        "an expiry has removed snapshot "
            + commit.snapshotId()
            + " or commits after it, so what they did is unknown");
  }

  /**
   * @param commits on the line, oldest first
   */
  PendingUndo planCommits(LoadedTable loaded, MainLine line, List<Snapshot> commits) {
    RevertPlanner planner = new RevertPlanner(name, loaded, line, commits);
    List<Snapshot> snapshots = planner.snapshotsToCheck();
    StateCheck check = new StateCheck(context, loaded).run(snapshots);
    Set<String> missing = new HashSet<>();
    for (Snapshot snapshot : snapshots) {
      Optional<String> manifest = check.unreadableIn(snapshot);
      if (manifest.isPresent()) {
        throw RevertPlanner.lacks(name, manifest.get());
      }
      missing.addAll(check.missingFrom(snapshot));
    }
    PendingUndo undo = unchanged(loaded);
    return StateCheck.relyingOnFiles(name, () -> planner.plan(undo, missing));
  }

  PendingUndo unchanged(LoadedTable loaded) {
    PendingUndo undo = new PendingUndo(table, loaded, loaded.metadata());
    undo.verb = Changes.REVERT;
    return undo;
  }
}
