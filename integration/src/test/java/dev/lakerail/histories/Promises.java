package dev.lakerail.histories;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Call;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.histories.Statement.Kind;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;

/**
 * Hands each request's effect to the promises that it concerns, and checks a statement's outcome.
 */
final class Promises {
  private final Model model;
  private final Journal journal;
  private final ManualClock clock;
  private final Ground ground;
  private final LossPromises losses;
  private final TrashPromises trash;
  private final VacuumPromises vacuum;
  private final RestorePromises restore;
  private final RecoveryPromises recovery;

  private final Map<Statement, Map<String, Object>> before = new HashMap<>();

  Promises(Model model, Journal journal, ManualClock clock) {
    this.model = model;
    this.journal = journal;
    this.clock = clock;
    this.ground = new Ground(model);
    this.vacuum = new VacuumPromises(model, journal, ground);
    this.losses = new LossPromises(model, journal, ground, vacuum);
    this.trash = new TrashPromises(model, journal, ground, losses);
    this.restore = new RestorePromises(model, journal);
    this.recovery = new RecoveryPromises(model, journal);
  }

  /** Whether a table has lost a file inside the window. */
  boolean sawDamage() {
    return losses.sawDamage();
  }

  /** Called after any change. The actor is null for a stock client. */
  void hold(Statement actor) {
    losses.hold();
    trash.hold(actor);
  }

  void started(Statement statement) {
    statement.startedAt = clock.now();
    before.put(statement, model.everything());
  }

  /** A request has deleted, restored or made an object. */
  void objectChanged(Statement statement, Call call, String file) {
    if (file.contains(Ground.REGISTRATIONS)) {
      require(
          !statement.is(Kind.VACUUM_TABLE, Kind.EXPIRE, Kind.REMOVE_ORPHANS),
          statement + " changed " + file);
    } else if (call == Call.DELETE_OBJECT
        && statement.written.contains(file)
        && !statement.erases()) {
      require(!model.isNeeded(file, null), statement + " deleted its own committed file " + file);
    } else if (call == Call.DELETE_OBJECT) {
      model.deletedAt.put(file, model.tick);
      model.deletedBy.put(file, statement);
      losses.deleted(statement, file);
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
          holder.forgiven.addAll(losses.lacking(holder));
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
      trash.dropped(actor, holder);
    }
  }

  private void registered(Statement actor, Holder table) {
    trash.registered(table);
    if (actor != null) {
      // The statement may yet back out. If it is killed first, it registered too late to be seen.
      List<String> lacking = losses.lacking(table);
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
      holder.forgiven.addAll(losses.lacking(holder));
    }
    if (holder.exists() && holder.record().isPlainDrop() && actor.is(Kind.UNDROP_FROM_STORAGE)) {
      // As with a table that it registers, the recovery has yet to take its last look.
      losses.lacking(holder).stream()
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
    if (statement.failure != null && statement.struck.isEmpty()) {
      failedWithoutAFault(statement);
      if (statement.alone) {
        failedAlone(statement, atStart);
      }
    }
  }

  private void failedWithoutAFault(Statement statement) {
    require(
        statement.failedWith("[LAKERAIL_")
            || isAboutAVanishedTable(statement)
            || (statement.is(Kind.REGISTER) && !statement.alone)
            || (statement.is(Kind.REGISTER)
                && model.isBroken(statement.target.metadata().metadataFileLocation())),
        "a failure with no fault has a code: " + statement.failure);

    if (statement.failedWith("PURGE_SHARED")) {
      journal.count("refusals");
    }
    if (statement.failedWith("Nothing was changed") && !statement.sweeps()) {
      changedNothing(statement);
    }
  }

  private void failedAlone(Statement statement, Map<String, Object> atStart) {
    if (statement.is(Kind.RESTORE)) {
      restore.failedAlone(statement);
    } else if (statement.is(Kind.RESTORE_FROM_STORAGE, Kind.SKIP_MISSING)) {
      recovery.failedAlone(statement);
    } else if (statement.is(Kind.DROP, Kind.PURGE) && !sawDamage()) {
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
