package dev.lakerail.histories;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Call;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.histories.Statement.Kind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** The four promises of safe drops, checked as each request takes effect. */
final class Promises {
  private static final String HIDDEN_BY_DAMAGE =
      "unreadable a: only a lost part of a manifest names the borrowed file";
  private static final String DENIED =
      "unreadable b: a dropped borrower may not be read, and its record names no folders";

  private static final int PLAIN_DROPS_PER_NAME = 3;

  private final Model model;
  private final Journal journal;
  private final ManualClock clock;
  private final Ground ground;
  private final VacuumPromises vacuum;
  private final RestorePromises restore;
  private final RecoveryPromises recovery;

  /** The tables that Lakerail dropped, and for which the trash must still answer. */
  private final List<Holder> owed = new ArrayList<>();

  private final Map<Statement, Map<String, Object>> before = new HashMap<>();
  private boolean damaged;

  Promises(Model model, Journal journal, ManualClock clock) {
    this.model = model;
    this.journal = journal;
    this.clock = clock;
    this.ground = new Ground(model);
    this.vacuum = new VacuumPromises(model, journal, ground);
    this.restore = new RestorePromises(model, journal);
    this.recovery = new RecoveryPromises(model, journal);
  }

  /** Whether a table has lost a file inside the window. */
  boolean sawDamage() {
    return damaged;
  }

  void started(Statement statement) {
    statement.startedAt = clock.now();
    before.put(statement, model.everything());
  }

  /** A request has deleted, restored or made an object. */
  void objectChanged(Statement statement, Call call, String file) {
    if (file.contains(Ground.REGISTRATIONS)) {
      require(!statement.vacuums() || statement.sweeps(), statement + " changed " + file);
    } else if (call == Call.DELETE_OBJECT
        && statement.written.contains(file)
        && !statement.erases()) {
      require(!model.isNeeded(file, null), statement + " deleted its own committed file " + file);
    } else if (call == Call.DELETE_OBJECT) {
      model.deletedAt.put(file, model.tick);
      model.deletedBy.put(file, statement);
      deleted(statement, file);
    } else if (call == Call.RESTORE_OBJECT) {
      recovery.restoredObject(statement, file);
      model.young.put(file, model.tick);
      model.damage.restored(file, model.tick);
      if (!model.damage.has(file)) {
        model.holders.forEach(holder -> holder.forgiven.remove(file));
      }
    } else if (file.endsWith(".avro")) {
      require(
          statement.is(Kind.RESTORE, Kind.REVERT, Kind.SKIP_MISSING) || statement.expires(),
          statement + " wrote " + file);
      statement.written.add(file);
      model.young.put(file, model.tick);
    } else {
      require(
          statement.is(Kind.VACUUM_CATALOG)
              && statement.client.settings.containsKey(ClientSettings.ABANDONED),
          statement + " wrote " + file);
      model.markers.put(file, false);
    }
  }

  /** Promise 1. */
  private void deleted(Statement statement, String file) {
    journal.count("files deleted");
    require(
        ground.isOwn(statement, file), statement + " deleted on another catalog's ground: " + file);
    require(
        !statement.mustKeep.contains(file),
        statement + " deleted a file of a ref that it removed unseen: " + file);
    require(
        vacuum.mayDelete(statement, file) || purges(statement, file),
        statement + " deleted a file outside what it may clean: " + file);
    if (statement.deleted.add(file) && purges(statement, file)) {
      model
          .matching(
              holder -> statement.purging.contains(holder) && file.startsWith(holder.folder()))
          .forEach(origin -> refusesProtected(statement, origin, file));
    }
    for (Holder holder : model.matching(any -> any.exists() || any.renaming)) {
      if (model.needed(holder.metadata()).contains(file) && !holder.forgiven.contains(file)) {
        judgeLoss(statement, holder, file);
      }
    }
  }

  /** A purge takes only what the table's metadata names, inside the table's own location. */
  private boolean purges(Statement statement, String file) {
    return model
        .matching(
            holder ->
                statement.purging.contains(holder.origin)
                    && file.startsWith(holder.folder())
                    && !model.liesInNestedTable(file, holder.folder(), statement))
        .stream()
        .flatMap(holder -> holder.states.values().stream())
        .anyMatch(
            state ->
                model.needed(state).contains(file)
                    || Model.metadataFiles(state).anyMatch(file::equals));
  }

  private void judgeLoss(Statement statement, Holder holder, String file) {
    if (!holder.isTable() && (model.isSupersededAt(holder, model.tick) || cameTooLate(holder))) {
      holder.forgiven.add(file);
      return;
    }
    boolean itsOwn = statement.purging.contains(holder.origin);
    Optional<String> excuse =
        itsOwn && !holder.isTable() ? Optional.empty() : excuse(statement, holder, file);
    if (excuse.isEmpty()) {
      // A record that is being purged is judged when it becomes restorable again.
      require(
          !holder.isTable() && !isRestorable(holder),
          "files lost by " + holder + ", to " + statement + ": " + file);
      return;
    }
    holder.forgiven.add(file);
    if (itsOwn && holder.madeBy != null && holder.madeBy.is(Kind.UNDROP, Kind.REGISTER)) {
      String broken = holder.madeBy + " succeeded on a table that is being deleted";
      require(!holder.madeBy.succeeded(), broken);
      if (!holder.madeBy.ended) {
        holder.madeBy.onSuccess = unused -> require(false, broken);
        return;
      }
    }
    if (holder.isTable() || isRestorable(holder)) {
      damaged = true;
      journal.countOnce(excuse.get());
    }
  }

  private Optional<String> excuse(Statement statement, Holder holder, String file) {
    if (!statement.client.warehouse.has(holder.name)) {
      return ground.excuse(statement, holder, file);
    }
    if (!Model.folderOf(file).equals(holder.folder())) {
      if (model.damage.hides(file, holder.metadata(), statement.start)) {
        return Optional.of(HIDDEN_BY_DAMAGE);
      }
      if (isJudgedByLocation(statement, holder)) {
        return Optional.of(DENIED);
      }
    }
    return new Window(model, statement, file).excuse(holder);
  }

  /** Neither the drop nor this statement may read which folders the table reaches. */
  private boolean isJudgedByLocation(Statement statement, Holder holder) {
    return statement.isDeniedReads
        && model.unreadable != null
        && model.unreadable.folder().equals(holder.folder())
        && !holder.isTable()
        && holder.record().externalFolders() == null;
  }

  /** A client that was killed could not take back a record that it wrote after another's drop. */
  private static boolean cameTooLate(Holder record) {
    return record.since > record.predecessor.until
        && record.madeBy.is(Kind.DROP, Kind.PURGE)
        && !record.madeBy.struck.isEmpty();
  }

  private boolean isRestorable(Holder record) {
    return !record.record().isBeingPurged()
        && !model.isSupersededAt(record, model.tick)
        && (record.madeBy.ended || record.predecessor.endedBy == record.madeBy)
        && !cameTooLate(record)
        && model.trash().stream()
            .noneMatch(twin -> twin.origin == record.origin && !twin.record().keepsItsFiles());
  }

  /** The actor is null for a stock client. */
  void changed(Statement actor, Holder holder) {
    if (!holder.isTable()) {
      recordChanged(actor, holder);
    } else if (holder.since == model.tick) {
      registered(actor, holder);
    } else if (actor != null && holder.exists()) {
      TableMetadata base = holder.metadataAt(model.tick - 1);
      if (actor.is(Kind.RESTORE)) {
        restore.keptTheHistory(actor, holder, base);
        restore.committed(actor, holder);
        if (actor.restores.fromStorage) {
          // No commit can assert that files are there, so it has to look again afterwards.
          holder.forgiven.addAll(lacking(holder));
        }
      } else if (actor.is(Kind.REVERT)) {
        restore.keptTheHistory(actor, holder, base);
        restore.reverted(actor, holder, base);
      } else if (actor.is(Kind.SKIP_MISSING)) {
        restore.keptTheHistory(actor, holder, base);
        recovery.leftOut(actor, holder, base);
      } else {
        vacuum.committed(actor, holder, base);
      }
    } else if (actor != null) {
      dropped(actor, holder);
    }
  }

  private void registered(Statement actor, Holder table) {
    owed.removeIf(
        dropped ->
            dropped.origin == table.origin
                || Model.continues(table.metadata(), dropped.metadata()));
    if (actor != null) {
      // The statement may yet back out. If it is killed first, it registered too late to be seen.
      List<String> lacking = lacking(table);
      table.forgiven.addAll(lacking);
      if (actor.is(Kind.UNDROP_FROM_STORAGE)) {
        recovery.registered(actor, table);
      }
      if (actor.is(Kind.REGISTER)) {
        // It may register a damaged table, but not one that has lost files to its own purge.
        lacking.removeIf(
            file ->
                model.deletedBy.get(file) == null
                    || !model.deletedBy.get(file).purging.contains(table.origin));
      }
      if (actor.is(Kind.UNDROP, Kind.REGISTER) && !lacking.isEmpty()) {
        actor.onSuccess =
            unused -> require(false, actor + " succeeded, and its table lacks " + lacking);
      }
    }
  }

  private void dropped(Statement statement, Holder table) {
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
    refusesProtected(statement, table, table.name);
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

  /** Called for each request, since a purge finds its table by loading it. */
  void served(Statement statement, Statement.Served request) {
    if (statement.is(Kind.PURGE)
        && !statement.client.hasGrace()
        && request.call == Call.DROP_TABLE
        && statement.purging.isEmpty()) {
      // Another client may have registered the same metadata file under the name meanwhile.
      String uuid =
          model.loadedBy(statement, statement.subject).map(TableMetadata::uuid).orElse("");
      statement.served.stream()
          .filter(load -> load.call == Call.LOAD_TABLE && load.subject.equals(statement.subject))
          .flatMap(load -> model.tableAt(load.subject, load.tick).stream())
          .filter(table -> table.metadata().uuid().equals(uuid))
          .forEach(table -> statement.purging.add(table.origin));
    }
  }

  /** Protection must be confirmed after the check, so what was set before its end counts. */
  private void refusesProtected(Statement statement, Holder table, String what) {
    String namespace =
        statement.sweeps()
            ? model
                .newest(holder -> holder.origin == table.origin && isMarkedBy(statement, holder))
                .orElse(table)
                .namespace()
            : statement.subject.substring(0, statement.subject.indexOf('.'));
    long checked = Math.max(statement.start, statement.lastListing());
    if (!statement.sweeps() && what.equals(table.name)) {
      checked = Math.max(checked, statement.last(Call.LOAD_NAMESPACE, namespace));
    }
    require(
        model.protectedAt.getOrDefault(namespace, Holder.NEVER) > checked,
        statement + " took " + what + " from a protected namespace");
  }

  private static boolean isMarkedBy(Statement statement, Holder holder) {
    return statement.served.stream()
        .anyMatch(
            request ->
                holder.records.containsKey(request.tick)
                    && holder.records.get(request.tick).isBeingPurged());
  }

  private void recordChanged(Statement actor, Holder holder) {
    if (holder.since == model.tick) {
      require(
          !actor.sweeps() || actor.is(Kind.PURGE_FROM_STORAGE),
          actor + " wrote " + holder + " again, after another client had removed it");
      Instant droppedAt = holder.record().droppedAt();
      require(
          !actor.is(Kind.DROP, Kind.PURGE)
              || !(droppedAt.isBefore(actor.startedAt) || droppedAt.isAfter(clock.now())),
          actor + " dated " + holder + " by a wrong clock");
    }
    if (holder.since == model.tick && model.isSupersededAt(holder, model.tick)) {
      // It may come from a load that is out of date, and has no claim while its table is live.
      holder.forgiven.addAll(lacking(holder));
    }
    if (holder.exists() && holder.record().isPlainDrop() && actor.is(Kind.UNDROP_FROM_STORAGE)) {
      // As with a table that it registers, the recovery has yet to take its last look.
      lacking(holder).stream()
          .filter(file -> model.deletedAt.get(file) > actor.start)
          .forEach(holder.forgiven::add);
    }
    if (holder.exists() && holder.record().isBeingPurged() && actor.sweeps()) {
      require(
          model.holders.stream()
              .filter(twin -> twin.origin == holder.origin)
              .flatMap(twin -> twin.records.headMap(model.tick).values().stream())
              .anyMatch(record -> maySweep(actor, record)),
          actor + " took up " + holder + ", which is not due");
      actor.purging.add(holder.origin);
    }
  }

  private boolean maySweep(Statement sweep, TrashRecord record) {
    if (sweep.is(Kind.PURGE_FROM_STORAGE)) {
      return sweep.target.metadata().metadataFileLocation().equals(record.metadataLocation());
    }
    if (sweep.is(Kind.PURGE_DROPPED)) {
      return sweep.target.record().id().equals(record.id());
    }
    return (sweep.takesPlainDrops && record.isPlainDrop())
        || record.isBeingPurged()
        || (record.purgeAfter() != null && !record.purgeAfter().isAfter(clock.now()));
  }

  /** Promises 1, 3 and 4, after any change. */
  void hold(Statement actor) {
    for (Holder holder : model.matching(Holder::exists)) {
      if (holder.isTable() || isRestorable(holder)) {
        List<String> lacking = lacking(holder);
        require(lacking.isEmpty(), "files lost by " + holder + ": " + lacking);
      }
    }
    for (Holder table : List.copyOf(owed)) {
      if (!hasRecord(table) || hasJustBeenPurged(table)) {
        owed.remove(table);
        needsNoRecord(actor, table);
      }
    }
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

  private List<String> lacking(Holder holder) {
    List<String> lacking = new ArrayList<>(Model.missing(model.needed(holder.metadata())));
    lacking.removeAll(holder.forgiven);
    return lacking;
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

  /** Promise 2, and what a statement's outcome says. */
  void ended(Statement statement) {
    Map<String, Object> atStart = before.remove(statement);
    hold(statement);
    if (statement.succeeded()) {
      statement.onSuccess.accept(statement);
      recovery.succeeded(statement);
      if (statement.is(Kind.RESTORE)) {
        restore.succeeded(statement);
      }
    }
    vacuum.ended(statement);
    if (statement.failure == null || !statement.struck.isEmpty()) {
      return;
    }
    require(
        statement.failedWith("[LAKERAIL_")
            || isAboutAVanishedTable(statement)
            || (statement.is(Kind.REGISTER) && !statement.alone)
            || (statement.is(Kind.REGISTER)
                && model.isBroken(statement.target.metadata().metadataFileLocation())),
        "a failure with no fault has a code: " + statement.failure);
    if (statement.is(Kind.RESTORE) && statement.alone) {
      restore.failedAlone(statement);
    }
    if (statement.is(Kind.RESTORE_FROM_STORAGE, Kind.SKIP_MISSING) && statement.alone) {
      recovery.failedAlone(statement);
    }
    if (statement.failedWith("PURGE_SHARED")) {
      journal.count("refusals");
    }
    if (statement.is(Kind.DROP, Kind.PURGE) && statement.alone && !damaged) {
      require(
          statement.failedWith("LAKERAIL_PURGE_SHARED")
              || model
                  .table(statement.subject)
                  .filter(table -> ground.isShared(table.folder()))
                  .isPresent()
              || (!model.protectedAt.isEmpty() && statement.failedWith("PROTECTED")),
          "an undisturbed drop failed: " + statement.failure);
      assertThat(model.everything()).as("after a refusal").isEqualTo(atStart);
    }
    if (statement.failedWith("Nothing was changed") && !statement.sweeps()) {
      changedNothing(statement);
    }
  }

  private boolean isAboutAVanishedTable(Statement statement) {
    return statement.failure instanceof NoSuchTableException
        && statement.served.stream()
            .anyMatch(request -> model.tableAt(statement.subject, request.tick).isEmpty());
  }

  private void changedNothing(Statement statement) {
    List<Holder> changed =
        model.matching(
            holder ->
                holder.madeBy == statement
                    ? holder.exists() && (holder.isTable() || !isLastRecord(holder))
                    : holder.endedBy == statement && holder.since < statement.start);
    require(
        statement.deleted.isEmpty() && changed.isEmpty(),
        statement + " says that nothing was changed, but changed " + changed + statement.deleted);
  }

  /** A drop that another client has beaten to it may leave the one record that both need. */
  private boolean isLastRecord(Holder record) {
    return !record.predecessor.exists()
        && model.trash().stream().filter(twin -> twin.origin == record.origin).count() == 1;
  }

  static void require(boolean promise, String otherwise) {
    if (!promise) {
      throw new AssertionError(otherwise);
    }
  }
}
