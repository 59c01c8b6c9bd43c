package dev.lakerail.histories;

import dev.lakerail.histories.Statement.Kind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.SnapshotUtil;

/** Chooses the subjects and options of RESTORE, and of the statements that search storage. */
final class RecoverySteps {
  private final Model model;
  private final Dice dice;
  private final Statements statements;

  RecoverySteps(Model model, Dice dice, Statements statements) {
    this.model = model;
    this.dice = dice;
    this.statements = statements;
  }

  /** To one of the states in the table's metadata log, by one of its times or by its snapshot. */
  Statement restore(LakerailClient client, Holder table) {
    TableIdentifier name = TableIdentifier.parse(table.name);
    List<TableMetadata> states = PastState.statesOf(table.metadata(), model);
    int index = dice.below(states.size());
    TableMetadata state = states.get(index);
    Snapshot snapshot = state.currentSnapshot();
    boolean byTime = snapshot == null || dice.oneIn(2);
    long millis = dice.oneIn(3) ? state.lastUpdatedMillis() : PastState.timeOf(states, index);
    boolean isGone =
        !model.isWhole(state)
            || (snapshot != null && table.metadata().snapshot(snapshot.snapshotId()) == null);
    boolean schemaOnly = dice.oneIn(5);
    PastState past =
        new PastState(
            byTime ? millis : null,
            byTime ? 0 : snapshot.snapshotId(),
            schemaOnly,
            !schemaOnly && isGone != dice.oneIn(5));
    Statement statement =
        statements.make(
            Kind.RESTORE,
            client,
            table.name,
            (byTime ? "to the time of " : "to the version of ")
                + state.metadataFileLocation()
                + (past.schemaOnly ? ", schema only" : "")
                + (past.fromStorage ? ", from storage" : ""),
            past.fromStorage
                ? guard -> guard.restoreExpired(name, past.point(), false)
                : guard -> guard.restore(name, past.point(), false));
    statement.restores = past;
    return statement;
  }

  /** One of the commits that led to the present state. A table with none gets a RESTORE. */
  Statement revert(LakerailClient client, Holder table) {
    TableMetadata metadata = table.metadata();
    if (metadata.currentSnapshot() == null) {
      return restore(client, table);
    }
    long id =
        dice.oftenFirst(SnapshotUtil.ancestorIds(metadata.currentSnapshot(), metadata::snapshot));
    TableIdentifier name = TableIdentifier.parse(table.name);
    Statement statement =
        statements.make(
            Kind.REVERT, client, table.name, id, guard -> guard.revert(name, id, false));
    statement.reverts = metadata.snapshot(id);
    return statement;
  }

  Statement repair(Kind kind, LakerailClient client, Holder table) {
    TableIdentifier name = TableIdentifier.parse(table.name);
    return statements.make(
        kind,
        client,
        table.name,
        "",
        guard -> guard.restoreFromStorage(name, kind == Kind.SKIP_MISSING, false));
  }

  /** Asks for a table by the name that it had, or by the one that its folder has. */
  Optional<Statement> undropFromStorage(LakerailClient client) {
    Holder lost = dice.holder(lost(client)).orElse(null);
    if (lost == null) {
      return Optional.empty();
    }
    String created = model.nameOfFolder(lost.folder());
    String name =
        lost.isTable() && client.warehouse.has(created) && dice.oneIn(2) ? created : lost.name;
    TableIdentifier as =
        TableIdentifier.parse(
            model.table(name).isEmpty() && !dice.oneIn(4)
                ? name
                : dice.freeName(client.warehouse::has).orElse(name));
    return Optional.of(
        statements.make(
            Kind.UNDROP_FROM_STORAGE,
            client,
            name,
            "as " + as,
            guard -> guard.undropFromStorage(TableIdentifier.parse(name), null, as, false)));
  }

  /** PURGE DROPPED TABLE, with the id that SHOW TABLES DROPPED FROM STORAGE gives. */
  Optional<Statement> purgeFromStorage(LakerailClient client) {
    Holder lost = dice.holder(lost(client)).filter(Holder::isTable).orElse(null);
    if (lost == null) {
      return Optional.empty();
    }
    TableIdentifier name = TableIdentifier.parse(model.nameOfFolder(lost.folder()));
    String file = lost.metadata().metadataFileLocation();
    Statement statement =
        statements.make(
            Kind.PURGE_FROM_STORAGE,
            client,
            name.toString(),
            file,
            guard ->
                guard.droppedFromStorage(name.namespace()).stream()
                    .filter(row -> row.contains(file))
                    .forEach(
                        row ->
                            guard.purgeDropped(
                                TableIdentifier.parse(
                                    row.get(0).toString().replaceFirst("^lake\\.", "")),
                                (String) row.get(1),
                                Set.of())));
    statement.target = lost;
    return Optional.of(statement);
  }

  private List<Holder> lost(LakerailClient client) {
    return client.own(
        model.matching(
            holder ->
                (holder.isTable()
                        ? !holder.exists()
                        : holder.exists() && holder.record().isBeingPurged())
                    && model.tables().stream().noneMatch(live -> live.origin == holder.origin)));
  }
}
