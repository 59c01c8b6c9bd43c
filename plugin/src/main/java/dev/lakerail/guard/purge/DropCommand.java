package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.DropRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.rules.Verdict.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * DROP TABLE, with and without PURGE. {@link #attempt} has the steps. In that order, a client that
 * dies at any point leaves the table live, restorable, or listed as half purged.
 */
public final class DropCommand {
  private static final int ATTEMPTS = 4;

  private final GuardContext context;
  private final Policy policy;
  private final TableIdentifier table;
  private final String name;
  private final AuditLog.Line line;

  /**
   * The id of the table that the statement first saw. It must not drop a later one of that name.
   */
  private @Nullable String firstUuid;

  /** Whether the check has to wait for the read share, however long that takes. */
  private boolean mustWait;

  public DropCommand(GuardContext context, Policy policy, TableIdentifier table) {
    this.context = context;
    this.policy = policy;
    this.table = table;
    this.name = context.names.table(table);
    this.line = context.log.line(policy.purges() ? "purge" : "drop", name, null);
  }

  /** Returns no rows if there is no such table. */
  public List<FileRow> run() {
    try {
      for (int i = 0; i < ATTEMPTS; i++) {
        Optional<List<FileRow>> rows = attempt();
        if (rows.isPresent()) {
          return rows.get();
        }
      }
      throw changed("it is being written to");
    } catch (RuntimeException e) {
      line.failed(e);
      throw e;
    } finally {
      if (!policy.isDryRun()) {
        line.write();
      }
    }
  }

  /** Empty, with nothing changed, if the table changed between steps 1 and 4. */
  private Optional<List<FileRow>> attempt() {
    // 1. Load the table and its namespace.
    Target target = Target.load(context, table).orElse(null);
    if (target == null) {
      return Optional.of(List.of());
    }
    requireFirstTable(target);
    TrashSpace space = new TrashSpace(context, policy);
    DropFacts facts = space.makeRoom(target);

    // 2. Gather its files, and other tables' references to them.
    PurgeCheck check = new PurgeCheck(context, policy, target, mustWait);
    facts = check.gather(facts, space.wouldBeSwept);

    // 3. Decide. A dry run or a refusal ends here.
    Verdict verdict = DropRules.decide(facts, policy, context.time.now());
    if (policy.isDryRun()) {
      return Optional.of(dryRunRows(target, verdict));
    }
    verdict.throwIfRefused();

    // 4. Record the drop. Confirm the table, the record and the protection.
    DropExecutor drop = new DropExecutor(context, policy, target, facts, check, line);
    if (!drop.recordAndConfirm(verdict)) {
      mustWait |= drop.needsOwnCheck();
      return Optional.empty();
    }
    try {
      // 5. Drop the table. If that was slow, or another client had a hand in it, check again.
      drop.dropTable();
      if (!verdict.is(Action.DELETE)) {
        return Optional.of(drop.keepFiles(verdict));
      }
      if (!drop.confirmOwnDrop() || check.isOutOfDate()) {
        drop.checkAgain();
      }

      // 6. Delete the data, then the manifests, then the metadata.
      List<FileRow> rows = drop.deleteFiles();

      // 7. Clear the record.
      return Optional.of(drop.clearRecord(rows));
    } finally {
      drop.reportDisplacedRecord();
    }
  }

  private void requireFirstTable(Target target) {
    line.metadataLocation(target.metadataLocation());
    if (firstUuid != null && !firstUuid.equals(target.uuid())) {
      throw changed("another client has replaced it with a new table of that name");
    }
    firstUuid = target.uuid();
  }

  private static List<FileRow> dryRunRows(Target target, Verdict verdict) {
    List<FileRow> rows = new ArrayList<>(verdict.rows());
    if (verdict.plan != null && target.loaded != null) {
      rows.addAll(UnreferencedFiles.find(verdict.plan, target.loaded.io()));
    }
    return rows;
  }

  private RuntimeException changed(String how) {
    return ErrorCode.TABLE_CHANGED.exception(
        "Cannot drop %s: %s. Nothing was changed. Stop the writer, make sure that this is the table"
            + " that you mean, and drop again.",
        name, how);
  }
}
