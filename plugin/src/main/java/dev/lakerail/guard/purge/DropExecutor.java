package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.RegistrationMarker;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.DropRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.rules.Verdict.Action;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.LoadedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the steps of one drop that change something, and says what came of them. */
final class DropExecutor {
  private static final Logger LOG = LoggerFactory.getLogger(DropExecutor.class);

  private final GuardContext context;
  private final Policy policy;
  private final Target target;
  private final PurgeCheck check;
  private final String name;
  private final AuditLog.Line line;
  private final DropRecord record;

  private DropFacts facts;
  private FileIO storage;
  private DropRequest.Outcome outcome = DropRequest.Outcome.UNKNOWN;
  private boolean undisturbed;
  private @Nullable Future<List<FileRow>> unreferencedFiles;

  DropExecutor(
      GuardContext context,
      Policy policy,
      Target target,
      DropFacts facts,
      PurgeCheck check,
      AuditLog.Line line) {
    this.check = check;
    this.context = context;
    this.policy = policy;
    this.target = target;
    this.facts = facts;
    this.name = context.names.table(target.table);
    this.line = line;
    this.record = new DropRecord(context, target);
    this.storage = context.service.callerStorage();
  }

  /** False, with the record withdrawn, if the table or the verdict is no longer the same. */
  boolean recordAndConfirm(Verdict verdict) {
    boolean confirmed = false;
    try {
      if (facts.whyNoRecord == null) {
        record.write(verdict, policy);
      }
      // No token is vended after the drop, so a purge takes a fresh one now.
      Future<FileIO> fresh =
          Parallel.start(
              () ->
                  verdict.is(Action.DELETE) || check.waitsForShare
                      ? context.service.freshStorage(target.table)
                      : storage);
      if (!confirmTableAndRecord(verdict) || needsOwnCheck()) {
        return false;
      }
      facts = record.addTo(facts);
      Verdict again = decide();
      again.throwIfRefused();
      storage = Parallel.join(fresh);
      confirmed = again.is(verdict.action);
      return confirmed;
    } catch (NoSuchTableException | NoSuchNamespaceException droppedMeanwhile) {
      return false;
    } finally {
      if (!confirmed) {
        record.withdraw();
      }
    }
  }

  /**
   * Whether the check was left to a sweep, which can't take it up because the service refused the
   * record.
   */
  boolean needsOwnCheck() {
    return check.waitsForShare && record.wasRefused();
  }

  private boolean confirmTableAndRecord(Verdict verdict) {
    Future<Boolean> unchanged = Parallel.start(target::isUnchanged);
    if (!verdict.is(Action.DELETE)) {
      // That load may see a table that an UNDROP made from this record, so the record is read
      // after it. A purge need not wait: it reads its record again between the drop and the
      // deletes.
      Parallel.join(unchanged);
    }
    record.readBack();
    // A record that was erased may mean that another client has purged the table since that load.
    return Parallel.join(unchanged) && (!record.wasErased() || target.isUnchanged());
  }

  void dropTable() {
    TrashRecord written = record.get();
    if (written != null) {
      line.id(written.id());
    } else if (target.loaded != null) {
      warnOfMissingRecord();
    }
    DropRequest request = new DropRequest(context.service, target.table, target::isStillLive);
    try {
      outcome = request.send(context.names);
      line.verdict("dropped");
    } catch (RuntimeException e) {
      if (request.mayTakeEffect()) {
        // The record stays, since a request that timed out can still be carried out.
        line.verdict("unknown");
      } else {
        record.withdraw();
      }
      throw e;
    }
    removeMarker();
  }

  /** Only a table outside its namespace's location can have a marker of this catalog's. */
  private void removeMarker() {
    LoadedTable loaded = target.loaded;
    if (loaded == null || facts.table.isUnderOwnNamespace()) {
      return;
    }
    String marker =
        RegistrationMarker.path(facts.table.folder, context.service.catalogId(), target.table);
    // A vended token may end with its table's drop.
    for (FileIO io : List.of(loaded.io(), context.service.callerStorage())) {
      if (RegistrationMarker.remove(io, marker)) {
        return;
      }
    }
    LOG.warn(
        "Dropped {}, but could not delete {}. Other catalogs keep the folder's files until that"
            + " object is deleted.",
        name,
        marker);
  }

  /** Logged before the drop, since the metadata location is then the only way back. */
  private void warnOfMissingRecord() {
    Optional<String> why = Optional.ofNullable(facts.whyNoRecord);
    line.copy().reason(why.orElse("lakerail.scratch")).write("dropping without a record");
    why.ifPresent(
        cause ->
            LOG.warn(
                "{}",
                ErrorCode.TRASH_UNAVAILABLE.message(
                    "Dropping %s without a record, so UNDROP and the sweep won't know of it: %s."
                        + " Its metadata file is %s.",
                    name, cause, String.valueOf(target.metadataLocation()))));
  }

  List<FileRow> keepFiles(Verdict verdict) {
    if (outcome == DropRequest.Outcome.DROPPED_BY_OTHER) {
      record.keepUnlessRecordedByOther();
      if (record.get() == null) {
        line.reason("another client dropped it first");
        LOG.warn("Another client dropped {} first, so this statement changed nothing.", name);
        return List.of(FileRow.whole(FileRow.Outcome.KEEP, "another client dropped it first"));
      }
    } else if (outcome == DropRequest.Outcome.DROPPED) {
      record.keep();
    }
    TrashRecord kept = record.get();
    line.reason(verdict.reason).verdict(kept == null ? "dropped" : kept.describeState());
    if (verdict.is(Action.DEFER) && check.waitsForShare && kept != null) {
      WaitingPurges.of(context).add(context, kept, storage);
      LOG.warn(
          "Dropped {}, and will check and delete its files within about a minute, since {}. If this"
              + " application ends first, VACUUM CATALOG {} does that.",
          name,
          verdict.reason,
          context.names.catalog());
    } else if (verdict.is(Action.DEFER)) {
      LOG.warn(
          "{}",
          ErrorCode.PURGE_UNCHECKED.message(
              "Dropped %s but deleted none of its files, since %s. %s",
              name, verdict.reason, howToFinish()));
    } else if (verdict.is(Action.KEEP_FILES) && !verdict.reason.isEmpty()) {
      LOG.warn("Dropped {} and kept its files: {}", name, verdict.reason);
    }
    return verdict.rows();
  }

  /** False if another client dropped the table, or may have brought it back. */
  boolean confirmOwnDrop() {
    line.verdict("half purged");
    try {
      undisturbed = record.claimForPurge(outcome == DropRequest.Outcome.DROPPED);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      throw ErrorCode.PURGE_INCOMPLETE.exception(
          e,
          "Dropped %s, but deleted none of its files, since its trash records can't be read or"
              + " updated (%s). %s",
          name,
          Text.clause(e),
          howToFinish());
    }
    facts = record.addTo(facts);
    return undisturbed;
  }

  void checkAgain() {
    facts = check.gatherAgain(facts, storage);
  }

  private Verdict decide() {
    return DropRules.decide(facts, policy, context.time.now());
  }

  /** Goes by the verdict as it stands after the drop. */
  List<FileRow> deleteFiles() {
    Verdict verdict = decide();
    Plan plan = verdict.plan;
    if (!verdict.is(Action.DELETE) || plan == null) {
      deferIfWhole(true);
      throw ErrorCode.PURGE_INCOMPLETE.exception(
          "Dropped %s, but deleted none of its files, since another client changed the catalog as"
              + " it was dropped. %s The check now says: %s",
          name, howToFinish(), verdict.reason.replace(" Nothing was changed.", ""));
    }
    // A vended token may end with its table's drop. The caller's own access then takes over.
    Deletion deletion =
        new Deletion(plan, context.progress, storage, context.service.callerStorage());
    try {
      deletion.run();
    } finally {
      deletion.count(line);
    }
    if (!deletion.isComplete()) {
      deferIfWhole(deletion.wasDeniedThroughout());
      throw ErrorCode.PURGE_INCOMPLETE.exception(
          "Dropped %s, but could not delete all of its files: %s. %s",
          name, deletion.describeFailure(), howToFinish());
    }
    line.reason(verdict.reason).verdict("purged");
    unreferencedFiles =
        Parallel.start(() -> UnreferencedFiles.findAndTidy(plan, deletion.storage()));
    return verdict.rows();
  }

  private void deferIfWhole(boolean whole) {
    if (whole && undisturbed) {
      record.defer();
      line.verdict("deferred");
    }
  }

  /** Returns the rows of the whole purge. */
  List<FileRow> clearRecord(List<FileRow> deleted) {
    record.clear();
    List<FileRow> rows = new ArrayList<>(deleted);
    rows.addAll(Parallel.join(Objects.requireNonNull(unreferencedFiles)));
    FileRow.describeKept(rows).ifPresent(kept -> LOG.warn("Purged {}, and kept {}.", name, kept));
    return rows;
  }

  /** Warns of another table's record, if that gave way to this drop's and was not put back. */
  void reportDisplacedRecord() {
    record.reportDisplaced();
  }

  private String howToFinish() {
    return record
        .forSweep()
        .map(
            listed ->
                "To finish, run PURGE DROPPED TABLE "
                    + listed.nameIn(context.names)
                    + " as someone who may read the whole scope and delete its objects. VACUUM"
                    + " CATALOG does that too.")
        .orElse(
            "It has no trash record. Its metadata file, "
                + target.metadataLocation()
                + ", names what is left.");
  }
}
