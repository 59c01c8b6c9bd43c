package dev.lakerail.histories;

import dev.lakerail.guard.maintenance.OrphanSearch;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.histories.Statement.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Chooses the subjects and options of Lakerail's statements. */
final class LakerailSteps {
  private final Theme theme;
  private final Model model;
  private final Dice dice;
  private final Statements statements;
  private final RecoverySteps recoveries;
  private final ManualClock clock;

  LakerailSteps(Theme theme, Model model, Dice dice, Journal journal, ManualClock clock) {
    this.theme = theme;
    this.model = model;
    this.dice = dice;
    this.statements = new Statements(dice, journal);
    this.recoveries = new RecoverySteps(model, dice, statements);
    this.clock = clock;
  }

  /** Mostly the client's background work, if it has any. */
  Optional<Statement> backgroundWork(LakerailClient client) {
    if (client.background.isEmpty() || dice.oneIn(4)) {
      return Optional.empty();
    }
    Runnable work = client.background.remove();
    return Optional.of(statements.make(Kind.BACKGROUND_SWEEP, client, "", "", guard -> work.run()));
  }

  /** Where the trash is empty and the statement needs a record, it gives way to a drop. */
  Optional<Statement> choose(Kind kind, LakerailClient client) {
    List<Holder> tables = client.own(model.tables());
    if (kind == Kind.DROP && tables.contains(model.unreadable)) {
      return Optional.of(onTable(kind, client, model.unreadable));
    }
    switch (kind) {
      case REGISTER:
        return register(client);
      case UNDROP:
      case PURGE_DROPPED:
      case SWEEP:
        return dice.holder(client.own(model.trash()))
            .map(record -> onTrash(kind, client, record))
            .or(() -> choose(client.hasGrace() ? Kind.PURGE : Kind.DROP, client));
      case UNDROP_FROM_STORAGE:
        return recoveries.undropFromStorage(client).or(() -> choose(Kind.PURGE, client));
      case PURGE_FROM_STORAGE:
        return recoveries.purgeFromStorage(client).or(() -> choose(Kind.PURGE, client));
      case VACUUM_CATALOG:
        return Optional.of(vacuumCatalog(client));
      case EXPIRE:
        return dice.holder(dice.mostlyWithHistory(tables))
            .map(table -> onTable(kind, client, table));
      default:
        return dice.holder(tables).map(table -> onTable(kind, client, table));
    }
  }

  /** A table of the other catalog, or else a dropped table of its own. */
  private Optional<Statement> register(LakerailClient client) {
    List<Holder> foreign = model.tables();
    foreign.removeAll(client.own(foreign));
    Holder source =
        dice.holder(foreign.isEmpty() ? client.own(model.trash()) : foreign).orElse(null);
    String name = dice.freeName(client.warehouse::has).orElse(null);
    if (source == null || name == null) {
      return choose(Kind.DROP, client);
    }
    String file = source.metadata().metadataFileLocation();
    Statement statement =
        statements.make(
            Kind.REGISTER,
            client,
            name,
            "of " + source,
            guard -> guard.catalog().registerTable(TableIdentifier.parse(name), file));
    statement.target = source;
    return Optional.of(statement);
  }

  private Statement onTable(Kind kind, LakerailClient client, Holder table) {
    TableIdentifier name = TableIdentifier.parse(table.name);
    switch (kind) {
      case DROP:
        return statements.make(
            kind, client, table.name, "", guard -> guard.catalog().dropTable(name));
      case PURGE:
        Set<PurgeOption> options = options();
        return statements.make(
            kind, client, table.name, options, guard -> guard.purge(name, options));
      case EXPIRE:
        return statements.make(
            kind,
            client,
            table.name,
            "",
            guard -> guard.expireSnapshots(name, expiry -> expiry.expireOlderThan(Long.MAX_VALUE)));
      case THIN:
        return statements.make(
            kind,
            client,
            table.name,
            "",
            guard ->
                guard
                    .commitHook()
                    .afterWrite(name, List.of(), client.service.load(name).metadata()));
      case REVERT:
        return recoveries.revert(client, table);
      case RESTORE:
        return recoveries.restore(client, table);
      case RESTORE_FROM_STORAGE:
      case SKIP_MISSING:
        return recoveries.repair(kind, client, table);
      case REMOVE_ORPHANS:
        OrphanSearch search = new OrphanSearch(client.time.now().minus(Duration.ofDays(3)));
        return statements.make(
            kind, client, table.name, "", guard -> guard.removeOrphanFiles(name, search, Set.of()));
      case VACUUM_TABLE:
        Duration retain = theme == Theme.ERASURE || dice.oneIn(3) ? Duration.ZERO : null;
        List<List<Object>> rows = new ArrayList<>();
        Statement vacuum =
            statements.make(
                kind,
                client,
                table.name,
                "retain " + retain,
                guard -> rows.addAll(guard.vacuumTable(name, retain, Set.of())));
        vacuum.rows = rows;
        vacuum.keepsRecentStates = retain == null;
        return vacuum;
      default:
        throw new IllegalArgumentException(kind.toString());
    }
  }

  private Statement vacuumCatalog(LakerailClient client) {
    letTimePass();
    String only = dice.oneIn(4) ? dice.pick(client.warehouse.namespaces) : "";
    Namespace namespace = only.isEmpty() ? Namespace.empty() : Namespace.of(only);
    Statement statement =
        statements.make(
            Kind.VACUUM_CATALOG,
            client,
            only,
            "",
            guard -> guard.vacuumCatalog(namespace, null, Set.of(), expired -> {}));
    statement.keepsRecentStates = true;
    statement.takesPlainDrops = client.settings.containsKey(ClientSettings.PLAIN_DROPS);
    return statement;
  }

  private Statement onTrash(Kind kind, LakerailClient client, Holder holder) {
    TrashRecord record = holder.record();
    String id = "#" + model.holders.indexOf(holder);
    Statement statement;
    if (kind == Kind.UNDROP) {
      TableIdentifier as =
          dice.oneIn(2)
              ? record.table()
              : TableIdentifier.parse(
                  dice.freeName(name -> client.warehouse.has(name) && !name.equals(holder.name))
                      .orElse(holder.name));
      statement =
          statements.make(
              kind,
              client,
              holder.name,
              id + " as " + as,
              guard -> guard.undrop(record.table(), record.id(), as));
      dice.focus = as.toString();
    } else if (kind == Kind.PURGE_DROPPED) {
      Set<PurgeOption> options = options();
      statement =
          statements.make(
              kind,
              client,
              holder.name,
              id + " " + options,
              guard -> guard.purgeDropped(record.table(), record.id(), options));
    } else {
      letTimePass();
      Duration olderThan = dice.oneIn(3) ? null : Duration.ZERO;
      statement =
          statements.make(
              kind,
              client,
              "",
              olderThan == null ? "what is due" : "all",
              guard -> guard.sweep(Namespace.empty(), olderThan, Set.of()));
      statement.takesPlainDrops = olderThan != null;
      dice.focus = holder.name;
    }
    statement.target = holder;
    return statement;
  }

  /**
   * Mostly past the grace period. But no drop takes an hour from its record to its request: a sweep
   * takes the record of a live table for stale by then.
   */
  private void letTimePass() {
    boolean dropIsUnderWay =
        model.trash().stream()
            .anyMatch(record -> !record.madeBy.ended && record.predecessor.exists());
    clock.sleep(Duration.ofMinutes(dice.oneIn(4) || dropIsUnderWay ? 5 : 70));
  }

  private Set<PurgeOption> options() {
    return dice.oneIn(3) ? Set.of(PurgeOption.KEEP_SHARED) : Set.of();
  }
}
