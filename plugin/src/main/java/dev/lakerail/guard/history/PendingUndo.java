package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.LoadedTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** A planned change to one table. Planning it wrote nothing. */
final class PendingUndo {
  static final String NOTHING = "nothing";
  static final String DRY_RUN = "This is a dry run. Nothing was changed.";
  private static final int MOST_ATTEMPTS = 5;

  final TableIdentifier table;
  final LoadedTable loaded;

  /** The table's metadata with every change that needs no new snapshot. */
  TableMetadata changed;

  @Nullable ForwardCommit forward;

  /** The snapshots whose files become current, and that the table still has. */
  List<Snapshot> sources = List.of();

  /** The state that the row reports until a new snapshot exists. */
  TableState expected;

  boolean isMadeSince;
  String verb = Changes.RESTORE;

  final List<String> notes = new ArrayList<>();

  private String whyNothing = "The table is in that state already.";
  private @Nullable String counted;
  private @Nullable Long records;

  PendingUndo(TableIdentifier table, LoadedTable loaded, TableMetadata changed) {
    this.table = table;
    this.loaded = loaded;
    this.changed = changed;
    this.expected = TableState.of(changed);
  }

  boolean changesNothing() {
    return forward == null && changed.changes().isEmpty();
  }

  /** Says why nothing changes. */
  PendingUndo because(String sentence) {
    whyNothing = sentence;
    return this;
  }

  PendingUndo madeSince(String sentence, String name) {
    isMadeSince = true;
    return because(sentence + " It stays, and DROP TABLE " + name + " removes it.");
  }

  boolean isPlannedOn(LoadedTable now) {
    return loaded.metadata().metadataFileLocation().equals(now.metadata().metadataFileLocation());
  }

  static boolean isNothing(List<Object> row) {
    return NOTHING.equals(row.get(3));
  }

  /** For a change whose result no snapshot has had. */
  void count(long recordsAdded, long recordsRemoved) {
    Long present = expected.records();
    counted = Changes.records(recordsAdded, recordsRemoved);
    records = present == null ? null : present + recordsAdded - recordsRemoved;
  }

  /** Plans again where another commit came first, since other jobs may go on writing. */
  List<Object> runOrPlanAgain(GuardContext context, boolean dryRun, Supplier<PendingUndo> plan) {
    PendingUndo undo = this;
    for (int attempt = 1; ; attempt++) {
      try {
        return undo.run(context, dryRun);
      } catch (LakerailException e) {
        if (attempt == MOST_ATTEMPTS || !e.code().equals(ErrorCode.RESTORE_CONFLICT.name())) {
          throw e;
        }
        undo = plan.get();
      }
    }
  }

  /** Name, version, records, change, undo, note. */
  List<Object> run(GuardContext context, boolean dryRun) {
    String name = context.names.table(table);
    TableMetadata before = loaded.metadata();
    if (changesNothing()) {
      notes.add(0, whyNothing);
      return row(name, expected.snapshotId(), expected.records(), NOTHING, null);
    }
    String change = counted != null ? counted : Changes.describe(TableState.of(before), expected);
    if (dryRun) {
      notes.add(0, DRY_RUN);
      return counted != null
          ? row(name, null, records, change, null)
          : row(name, expected.snapshotId(), expected.records(), change, null);
    }
    AuditLog.Line line = context.log.line(verb, name, before.metadataFileLocation());
    TableMetadata result;
    TableMetadata after;
    try {
      result =
          StateCheck.relyingOnFiles(
              name, () -> forward == null ? changed : forward.addTo(changed, loaded.io(), context));
      after = new TableCommit(context, table, before, verb).send(result, sources);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    line.reason(change).write(verb.equals(Changes.REVERT) ? "reverted" : "restored");
    notes.add("Other sessions may see the old state until they run REFRESH TABLE " + name + ".");
    TableState state = TableState.of(result);
    return row(name, state.snapshotId(), state.records(), change, undo(name, result, after));
  }

  /** A REVERT is undone by a REVERT where it can be, which keeps what others commit meanwhile. */
  private @Nullable String undo(String name, TableMetadata result, TableMetadata after) {
    return verb.equals(Changes.REVERT) && forward != null && changed.changes().isEmpty()
        ? "REVERT TABLE " + name + " VERSION " + result.currentSnapshot().snapshotId()
        : History.undo(name, loaded.metadata(), after);
  }

  private List<Object> row(
      String name,
      @Nullable Long version,
      @Nullable Long total,
      String change,
      @Nullable String undo) {
    return Arrays.asList(name, version, total, change, undo, String.join(" ", notes));
  }
}
