package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Time;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.rules.Verdict.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * DROP TABLE, with and without PURGE. {@link #attempt} has the steps. In that order, a client that
 * dies at any point leaves the table live, restorable, or listed as half purged.
 */
public final class DropCommand {
  private static final int ATTEMPTS = 4;

  private final TargetLoader loader;
  private final TrashSpace trashSpace;
  private final PurgeCheck check;
  private final DropExecutor.Factory executors;
  private final Policy policy;
  private final Time time;

  /**
   * The id of the table that the statement first saw. It must not drop a later one of that name.
   */
  private @Nullable String firstUuid;

  public DropCommand(
      TargetLoader loader,
      TrashSpace trashSpace,
      PurgeCheck check,
      DropExecutor.Factory executors,
      Policy policy,
      Time time) {
    this.loader = loader;
    this.trashSpace = trashSpace;
    this.check = check;
    this.executors = executors;
    this.policy = policy;
    this.time = time;
  }

  /** Runs one statement, and returns no rows if there is no such table. */
  public List<FileRow> run(
      Operation operation, TableIdentifier table, String name, AuditLog.Line line) {
    try {
      for (int i = 0; i < ATTEMPTS; i++) {
        Optional<List<FileRow>> rows = attempt(operation, table, name, line);
        if (rows.isPresent()) {
          return rows.get();
        }
      }
      throw changed(name, "it is being written to");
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
  private Optional<List<FileRow>> attempt(
      Operation operation, TableIdentifier table, String name, AuditLog.Line line) {
    // 1. Load the table and its namespace.
    Target target = loader.load(table).orElse(null);
    if (target == null) {
      return Optional.of(List.of());
    }
    prepare(target, name, line);

    // 2. Gather its files, and other tables' references to them.
    check.gather(operation, target);

    // 3. Decide. A dry run or a refusal ends here.
    Supplier<Verdict> decide =
        () -> DeletionRules.decide(operation, target.facts, policy, time.now());
    Verdict verdict = decide.get();
    if (policy.isDryRun()) {
      return Optional.of(dryRunRows(target, verdict));
    }
    verdict.throwIfRefused();

    // 4. Record the drop. Confirm the table, the record and the protection.
    DropExecutor drop = executors.create(target, line);
    if (!drop.recordAndConfirm(verdict, decide)) {
      return Optional.empty();
    }

    try {
      // 5. Drop the table. If another client had a hand in that, check again.
      drop.dropTable();
      drop.removeMarker();
      if (!verdict.is(Action.DELETE)) {
        return Optional.of(drop.keepFiles(verdict));
      }
      if (!drop.confirmOwnDrop()) {
        check.gatherAgain(target, drop.storage());
        // The namespace may have become protected during that scan.
        target.facts.namespace(
            loader.readNamespace(table).map(state -> state.properties).orElse(null));
      }

      // 6. Delete the data, then the manifests, then the metadata.
      List<FileRow> rows = drop.deleteFiles(decide.get());

      // 7. Clear the record.
      return Optional.of(drop.clearRecord(rows));
    } finally {
      drop.reportDisplacedRecord();
    }
  }

  private void prepare(Target target, String name, AuditLog.Line line) {
    line.metadataLocation(target.metadataLocation());
    if (firstUuid != null && !firstUuid.equals(target.uuid())) {
      throw changed(name, "another client has replaced it with a new table of that name");
    }
    firstUuid = target.uuid();
    target.facts.whyNoRecord(trashSpace.makeRoom(target).orElse(null));
  }

  private static List<FileRow> dryRunRows(Target target, Verdict verdict) {
    List<FileRow> rows = new ArrayList<>(verdict.rows());
    if (verdict.plan != null && target.loaded != null) {
      rows.addAll(UnreferencedFiles.find(verdict.plan, target.loaded.io()));
    }
    return rows;
  }

  private static RuntimeException changed(String name, String how) {
    return ErrorCode.TABLE_CHANGED.exception(
        "Cannot drop %s: %s. Nothing was changed. Stop the writer, make sure that this is the table"
            + " that you mean, and drop again.",
        name, how);
  }
}
