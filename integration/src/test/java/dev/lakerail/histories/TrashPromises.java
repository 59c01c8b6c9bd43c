package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import dev.lakerail.histories.Statement.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;

/**
 * A table that Lakerail drops has a record until it is back or purged, and a purge leaves nothing.
 */
final class TrashPromises {
  private static final int PLAIN_DROPS_PER_NAME = 3;

  private final Model model;
  private final Journal journal;
  private final Ground ground;
  private final LossPromises losses;

  /** The tables that Lakerail dropped, and for which the trash must still answer. */
  private final List<Holder> owed = new ArrayList<>();

  TrashPromises(Model model, Journal journal, Ground ground, LossPromises losses) {
    this.model = model;
    this.journal = journal;
    this.ground = ground;
    this.losses = losses;
  }

  void hold(Statement actor) {
    for (Holder table : List.copyOf(owed)) {
      if (!hasRecord(table) || hasJustBeenPurged(table)) {
        owed.remove(table);
        needsNoRecord(actor, table);
      }
    }
  }

  void registered(Holder table) {
    owed.removeIf(
        dropped ->
            dropped.origin == table.origin
                || Model.continues(table.metadata(), dropped.metadata()));
  }

  void dropped(Statement statement, Holder table) {
    if (table.madeBy == statement) {
      if (statement.is(Kind.UNDROP, Kind.REGISTER) && hasRecord(table)) {
        owed.add(table);
      }
      return;
    }
    long confirmed =
        Math.max(
            statement.last(Call.LOAD_TABLE, table.name),
            statement.last(Call.REGISTER_TABLE, table.namespace()));
    require(confirmed >= 0, statement + " dropped " + table + " unseen");
    if (table.since > confirmed) {
      journal.countOnce(Window.SUCCESSOR_DROPPED);
      return;
    }
    require(
        statement.is(Kind.DROP, Kind.PURGE) && statement.subject.equals(table.name),
        statement + " dropped " + table);
    losses.refusesProtected(statement, table, table.name);
    if (table.states.lastKey() > confirmed) {
      journal.countOnce(Window.COMMIT + ", not in the record");
    } else if (wasRegisteredFromItsRecord(statement)) {
      journal.count("tables registered during their drop");
    } else if (!hasRecord(table) || wasRefusedARecord(statement)) {
      // A drop goes on, with a warning, where the service refuses its record.
      require(
          statement.struck.contains(Call.UPDATE_NAMESPACE)
              || statement.struck.contains(Call.LOAD_NAMESPACE)
              || !Model.STORAGE.exists(table.metadata().metadataFileLocation()),
          statement + " left no record");
    } else {
      owed.add(table);
    }
  }

  /** That amounts to a rename. */
  private boolean wasRegisteredFromItsRecord(Statement drop) {
    return model
        .newest(record -> record.madeBy == drop)
        .filter(record -> record.endedBy != null && record.endedBy.is(Kind.REGISTER))
        .isPresent();
  }

  private boolean wasRefusedARecord(Statement statement) {
    return statement.refused != null
        && statement.refused.call == Call.UPDATE_NAMESPACE
        && model.trash().stream().noneMatch(record -> record.madeBy == statement);
  }

  /** A stale record under one of its earlier names may be left. */
  private boolean hasJustBeenPurged(Holder table) {
    List<Holder> purges =
        model.matching(
            record ->
                record.origin == table.origin
                    && !record.isTable()
                    && !record.record().keepsItsFiles());
    return purges.stream().noneMatch(Holder::exists)
        && purges.stream()
            .anyMatch(
                record ->
                    record.until == model.tick && record.endedBy.purging.contains(table.origin));
  }

  private boolean hasRecord(Holder table) {
    return model.trash().stream()
        .anyMatch(record -> Model.continues(record.metadata(), table.metadata()));
  }

  /** The last record of a dropped table has just gone. */
  private void needsNoRecord(Statement actor, Holder table) {
    TableMetadata metadata = table.metadata();
    if (actor.purging.contains(table.origin)
        || !Model.STORAGE.exists(metadata.metadataFileLocation())) {
      if (!wasLiveDuring(actor, metadata)
          && table.forgiven.isEmpty()
          && !ground.isShared(table.folder())) {
        leakedNothing(actor, table);
      }
      return;
    }
    // A drop may clear the record of a live table only if it purges an alias of that table.
    boolean mayForget =
        !actor.is(Kind.DROP, Kind.PURGE)
            || actor.purging.stream()
                .anyMatch(origin -> origin.metadata().uuid().equals(metadata.uuid()));
    require(
        isPushedOut(actor, table)
            || isLive(metadata)
            || (mayForget && wasLiveDuring(actor, metadata)),
        "record lost by " + table + ", to " + actor);
  }

  private boolean isPushedOut(Statement actor, Holder table) {
    return model.holders.stream()
            .filter(record -> !record.isTable() && record.name.equals(table.name))
            .filter(record -> record.since > table.until && record.until > actor.start)
            .count()
        >= PLAIN_DROPS_PER_NAME;
  }

  private boolean isLive(TableMetadata metadata) {
    return model.tables().stream().anyMatch(live -> Model.continues(live.metadata(), metadata));
  }

  private boolean wasLiveDuring(Statement actor, TableMetadata metadata) {
    return model
        .newest(
            holder ->
                holder.isTable()
                    && holder.until > actor.start
                    && holder.endedBy != actor
                    && holder.metadata().uuid().equals(metadata.uuid()))
        .isPresent();
  }

  /** Promise 3: each of a purged table's own files is gone, or another table had a claim on it. */
  private void leakedNothing(Statement actor, Holder table) {
    Set<String> left = new TreeSet<>(model.needed(table.metadata()));
    left.removeIf(file -> !file.startsWith(table.folder()) || !Model.STORAGE.exists(file));
    long from = Math.min(actor.start, table.endedBy.start);
    for (Holder other :
        model.matching(
            holder ->
                holder.until > from
                    && (holder.origin != table.origin
                        || holder.exists()
                        || wasWithdrawn(holder, actor)))) {
      for (TableMetadata state : other.states.values()) {
        left.removeAll(model.needed(state));
        Model.metadataFiles(state).forEach(left::remove);
      }
      if (other.folder().startsWith(table.folder())
          && (!other.folder().equals(table.folder()) || !other.forgiven.isEmpty())) {
        left.removeIf(file -> file.startsWith(other.folder()));
      }
      if (!other.isTable() && actor.struck.contains(Call.READ_OBJECT)) {
        // A dropped table whose files can't be read holds back the folders in its record.
        Stream.ofNullable(other.record().externalFolders())
            .flatMap(Set::stream)
            .forEach(folder -> left.removeIf(file -> file.startsWith(folder)));
      }
    }
    require(left.isEmpty(), "files leaked by " + table + ": " + left);
  }

  /** The record of a second drop of the table had a claim until its writer took it back. */
  private static boolean wasWithdrawn(Holder holder, Statement actor) {
    return !holder.isTable()
        && holder.endedBy == holder.madeBy
        && holder.endedBy != actor
        && holder.record().keepsItsFiles();
  }
}
