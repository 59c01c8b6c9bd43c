package dev.lakerail.histories;

import dev.lakerail.guard.Guard;
import dev.lakerail.guard.history.RestorePoint;
import dev.lakerail.guard.maintenance.OrphanSearch;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.histories.Statement.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Chooses the subjects and options of Lakerail's statements. */
final class LakerailSteps {
  private final Model model;
  private final Dice dice;
  private final Journal journal;
  private final ManualClock clock;

  LakerailSteps(Model model, Dice dice, Journal journal, ManualClock clock) {
    this.model = model;
    this.dice = dice;
    this.journal = journal;
    this.clock = clock;
  }

  /** Where the trash is empty and the statement needs a record, it gives way to a drop. */
  Optional<Statement> choose(Kind kind, LakerailClient client) {
    List<Holder> tables = of(client, model.tables());
    if (kind == Kind.DROP && tables.contains(model.unreadable)) {
      return Optional.of(onTable(kind, client, model.unreadable));
    }
    switch (kind) {
      case REGISTER:
        return register(client);
      case UNDROP:
      case PURGE_DROPPED:
      case SWEEP:
        return dice.holder(of(client, model.trash()))
            .map(record -> onTrash(kind, client, record))
            .or(() -> choose(client.hasGrace() ? Kind.PURGE : Kind.DROP, client));
      case UNDROP_FROM_STORAGE:
        return undropFromStorage(client).or(() -> choose(Kind.PURGE, client));
      case VACUUM_CATALOG:
        return Optional.of(vacuumCatalog(client));
      case EXPIRE:
        return dice.holder(dice.mostlyWithHistory(tables))
            .map(table -> onTable(kind, client, table));
      default:
        return dice.holder(tables).map(table -> onTable(kind, client, table));
    }
  }

  private static List<Holder> of(LakerailClient client, List<Holder> holders) {
    return holders.stream()
        .filter(holder -> client.warehouse.has(holder.name))
        .collect(Collectors.toList());
  }

  /** A table of the other catalog, or else a dropped table of its own. */
  private Optional<Statement> register(LakerailClient client) {
    List<Holder> foreign = model.tables();
    foreign.removeAll(of(client, foreign));
    Holder source =
        dice.holder(foreign.isEmpty() ? of(client, model.trash()) : foreign).orElse(null);
    String name = dice.freeName(client.warehouse::has).orElse(null);
    if (source == null || name == null) {
      return choose(Kind.DROP, client);
    }
    String file = source.metadata().metadataFileLocation();
    Statement statement =
        statement(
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
        return statement(kind, client, table.name, "", guard -> guard.catalog().dropTable(name));
      case PURGE:
        Set<PurgeOption> options = options();
        return statement(kind, client, table.name, options, guard -> guard.purge(name, options));
      case EXPIRE:
        return statement(
            kind,
            client,
            table.name,
            "",
            guard -> guard.expireSnapshots(name, expiry -> expiry.expireOlderThan(Long.MAX_VALUE)));
      case RESTORE:
        return restore(client, table);
      case RESTORE_FROM_STORAGE:
        return statement(
            kind, client, table.name, "", guard -> guard.restoreFromStorage(name, false, false));
      case REMOVE_ORPHANS:
        OrphanSearch search = new OrphanSearch(client.time.now().minus(Duration.ofDays(3)));
        return statement(
            kind, client, table.name, "", guard -> guard.removeOrphanFiles(name, search, Set.of()));
      case VACUUM_TABLE:
        Duration retain = dice.oneIn(3) ? Duration.ZERO : null;
        Statement vacuum =
            statement(
                kind,
                client,
                table.name,
                "retain " + retain,
                guard -> guard.vacuumTable(name, retain, Set.of()));
        vacuum.keepsRecentStates = retain == null;
        return vacuum;
      default:
        throw new IllegalArgumentException(kind.toString());
    }
  }

  /** To one of the states in the table's metadata log, by its time or by its snapshot. */
  private Statement restore(LakerailClient client, Holder table) {
    TableIdentifier name = TableIdentifier.parse(table.name);
    String file = dice.pick(Model.metadataFiles(table.metadata()).collect(Collectors.toList()));
    TableMetadata state = model.metadata(file);
    Statement statement;
    if (state.currentSnapshot() == null || dice.oneIn(2)) {
      Instant time = Instant.ofEpochMilli(state.lastUpdatedMillis());
      statement =
          statement(
              Kind.RESTORE,
              client,
              table.name,
              "to the time of " + file,
              guard -> guard.restore(name, RestorePoint.time(time), false));
      statement.restoresToMillis = time.toEpochMilli();
    } else {
      long id = state.currentSnapshot().snapshotId();
      statement =
          statement(
              Kind.RESTORE,
              client,
              table.name,
              "to version " + id,
              guard -> guard.restore(name, RestorePoint.version(Long.toString(id)), false));
      statement.restoresToSnapshot = id;
    }
    return statement;
  }

  /** Storage knows a table by its folder, unless a trash record gives another name. */
  private Optional<Statement> undropFromStorage(LakerailClient client) {
    List<Holder> lost =
        model.matching(
            holder ->
                (holder.isTable()
                        ? !holder.exists()
                        : holder.exists() && holder.record().isBeingPurged())
                    && model.tables().stream().noneMatch(live -> live.origin == holder.origin));
    return dice.holder(lost)
        .map(
            holder -> {
              String name = holder.isTable() ? model.nameOfFolder(holder.folder()) : holder.name;
              TableIdentifier table = TableIdentifier.parse(name);
              TableIdentifier as =
                  TableIdentifier.parse(
                      model.table(name).isEmpty() && !dice.oneIn(4)
                          ? name
                          : dice.freeName().orElse(name));
              return statement(
                  Kind.UNDROP_FROM_STORAGE,
                  client,
                  name,
                  "as " + as,
                  guard -> guard.undropFromStorage(table, null, as, false));
            });
  }

  private Statement vacuumCatalog(LakerailClient client) {
    letTimePass();
    String only = dice.oneIn(4) ? dice.pick(client.warehouse.namespaces) : "";
    Namespace namespace = only.isEmpty() ? Namespace.empty() : Namespace.of(only);
    Statement statement =
        statement(
            Kind.VACUUM_CATALOG,
            client,
            only,
            "",
            guard -> guard.vacuumCatalog(namespace, null, Set.of(), expired -> {}));
    statement.keepsRecentStates = true;
    statement.takesPlainDrops = client.settings.containsKey(LakerailClient.PLAIN_DROPS);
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
              : TableIdentifier.parse(dice.freeName(client.warehouse::has).orElse(holder.name));
      statement =
          statement(
              kind,
              client,
              holder.name,
              id + " as " + as,
              guard -> guard.undrop(record.table(), record.id(), as));
    } else if (kind == Kind.PURGE_DROPPED) {
      Set<PurgeOption> options = options();
      statement =
          statement(
              kind,
              client,
              holder.name,
              id + " " + options,
              guard -> guard.purgeDropped(record.table(), record.id(), options));
    } else {
      letTimePass();
      Duration olderThan = dice.oneIn(3) ? null : Duration.ZERO;
      statement =
          statement(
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

  private Statement statement(
      Kind kind, LakerailClient client, String subject, Object detail, Consumer<Guard> work) {
    journal.count(kind.toString());
    journal.note(client + " " + kind + " " + subject + " " + detail);
    dice.focus = subject;
    return new Statement(kind, client, subject, () -> work.accept(client.guard));
  }
}
