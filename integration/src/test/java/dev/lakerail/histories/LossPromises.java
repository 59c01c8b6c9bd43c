package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import dev.lakerail.histories.Statement.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** No table or record loses a file, unless no client could have prevented it. */
final class LossPromises {
  private static final String HIDDEN_BY_DAMAGE =
      "unreadable a: only a lost part of a manifest names the borrowed file";
  private static final String DENIED =
      "unreadable b: a dropped borrower may not be read, and its record names no folders";

  private final Model model;
  private final Journal journal;
  private final Ground ground;
  private final VacuumPromises vacuum;
  private boolean damaged;

  LossPromises(Model model, Journal journal, Ground ground, VacuumPromises vacuum) {
    this.model = model;
    this.journal = journal;
    this.ground = ground;
    this.vacuum = vacuum;
  }

  /** Each live or restorable table has its files. */
  void hold() {
    for (Holder holder : model.matching(Holder::exists)) {
      if (holder.isTable() || isRestorable(holder)) {
        List<String> lacking = lacking(holder);
        require(lacking.isEmpty(), "files lost by " + holder + ": " + lacking);
      }
    }
  }

  /** Whether a table has lost a file inside the window. */
  boolean sawDamage() {
    return damaged;
  }

  void deleted(Statement statement, String file) {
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

  /** Protection must be confirmed after the check, so what was set before its end counts. */
  void refusesProtected(Statement statement, Holder table, String what) {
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

  List<String> lacking(Holder holder) {
    List<String> lacking = new ArrayList<>(Model.missing(model.needed(holder.metadata())));
    lacking.removeAll(holder.forgiven);
    return lacking;
  }
}
