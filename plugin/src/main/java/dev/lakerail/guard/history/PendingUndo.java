package dev.lakerail.guard.history;

import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.LoadedTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;

/** A planned change to one table. Planning it wrote nothing. */
final class PendingUndo {
  static final String DRY_RUN = "This is a dry run. Nothing was changed.";

  final TableIdentifier table;
  final LoadedTable loaded;

  /** The table's metadata with every change that needs no new snapshot. */
  TableMetadata changed;

  @Nullable ForwardCommit forward;

  /** The snapshot whose files become current. Null for none, and for one that has expired. */
  @Nullable Snapshot source;

  /** The state that the row reports until a new snapshot exists. */
  TableState expected;

  final List<String> notes = new ArrayList<>();

  PendingUndo(TableIdentifier table, LoadedTable loaded, TableMetadata changed) {
    this.table = table;
    this.loaded = loaded;
    this.changed = changed;
    this.expected = TableState.of(changed);
  }

  boolean changesNothing() {
    return forward == null && changed.changes().isEmpty();
  }

  /** Name, version, records, change, undo, note. */
  List<Object> run(GuardContext context, boolean dryRun) {
    String name = context.names.table(table);
    if (changesNothing()) {
      return row(
          name,
          expected,
          "nothing",
          null,
          List.of("The table is in that state already."),
          List.of());
    }
    TableMetadata before = loaded.metadata();
    String change = Changes.describe(TableState.of(before), expected);
    if (dryRun) {
      return row(name, expected, change, null, List.of(DRY_RUN), List.of());
    }
    AuditLog.Line line = context.log.line("restore", name, before.metadataFileLocation());
    TableMetadata result;
    TableMetadata after;
    try {
      result =
          StateCheck.relyingOnFiles(
              name, () -> forward == null ? changed : forward.addTo(changed, loaded.io(), context));
      after = new TableCommit(context, table, before, "restore").send(result, source);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    line.reason(change).write("restored");
    return row(
        name,
        TableState.of(result),
        change,
        History.undo(name, before, after),
        List.of(),
        List.of("Other sessions may see the old state until they run REFRESH TABLE " + name + "."));
  }

  private List<Object> row(
      String name,
      TableState state,
      String change,
      @Nullable String undo,
      List<String> firstNotes,
      List<String> lastNotes) {
    String note = String.join(" ", Iterables.concat(firstNotes, notes, lastNotes));
    return Arrays.asList(name, state.snapshotId(), state.records(), change, undo, note);
  }
}
