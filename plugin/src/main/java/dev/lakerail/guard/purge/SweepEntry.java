package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.CheckedFiles;
import dev.lakerail.guard.rules.Claim;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.rules.SweepFacts;
import dev.lakerail.guard.rules.SweepRules;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One trash record on its way through a sweep. */
public final class SweepEntry {
  private static final Logger LOG = LoggerFactory.getLogger(SweepEntry.class);

  /** The record as this sweep last read it. */
  public TrashRecord record;

  private final GuardContext context;
  private final Policy policy;
  private FileIO io;
  private TableFacts table;
  private SweepFacts.Metadata metadata = SweepFacts.Metadata.UNREAD;
  private CheckedFiles checked = CheckedFiles.NOT_READ;

  /** Whether the sweep has tried to mark it. After a failed request, the mark may be stored. */
  boolean marked;

  /** Null until something has been decided. */
  private @Nullable Verdict verdict;

  private boolean takenByOther;

  /** The reference check, with the claims of the tables that are swept together with this one. */
  private CheckResult check = CheckResult.incomplete("the other tables were not scanned");

  private @Nullable ScanResult checkedAgainst;
  private @Nullable Deletion deletion;
  private List<FileRow> unreferencedFiles = List.of();

  /** The entries of this sweep whose purge takes files that this one's table reads. */
  private final List<SweepEntry> owners = new ArrayList<>();

  SweepEntry(GuardContext context, Policy policy, TrashRecord record, NamespaceState namespace) {
    this.context = context;
    this.policy = policy;
    this.record = record;
    this.io = context.service.callerStorage();
    this.table = OwnerCheck.factsOf(context, record.table(), namespace).withFolder(record.folder());
  }

  /** Holds the record against the metadata file that it names, and reads that table's files. */
  void load(OwnerCheck ownerCheck, @Nullable FileIO fromBeforeTheDrop) {
    if (fromBeforeTheDrop != null) {
      loadThrough(fromBeforeTheDrop, ownerCheck);
    }
    // No token is vended for a dropped table, and an earlier one may have ended with the drop.
    if (metadata == SweepFacts.Metadata.UNREAD) {
      loadThrough(context.service.callerStorage(), ownerCheck);
    }
  }

  private void loadThrough(FileIO storage, OwnerCheck ownerCheck) {
    io = storage;
    try {
      TableMetadata stored = MetadataFiles.metadata(io, record.metadataLocation()).orElse(null);
      if (stored == null) {
        metadata = SweepFacts.Metadata.MISSING;
      } else if (!record.uuid().equals(stored.uuid())
          || !record.folder().equals(StoragePaths.folder(stored.location()))) {
        metadata = SweepFacts.Metadata.OF_ANOTHER_TABLE;
      } else {
        metadata = SweepFacts.Metadata.MATCHING;
        table = ownerCheck.checkMarkers(ownerCheck.checkLocation(table.withMetadata(stored)), io);
        if (SweepRules.withoutScan(facts(), checked, policy).isEmpty()) {
          checked =
              new CheckedFiles(new TableFiles(context).toPurge(stored, io), record.folder(), check);
        }
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      metadata = SweepFacts.Metadata.UNREAD;
      checked =
          CheckedFiles.unknown(
              "its files can't be read with the caller's own storage access ("
                  + Text.clause(e)
                  + ")");
    }
    verdict = SweepRules.withoutScan(facts(), checked, policy).orElse(null);
  }

  Scope scope() {
    return Scope.ofSweep(table, context.settings);
  }

  /** Finds out who references its files, unless nothing has changed since it last did. */
  void gather(Scan scan, ReferenceCheck references) {
    if (!scan.latest().equals(checkedAgainst)) {
      check =
          scan.checkLatest(
              latest -> {
                checkedAgainst = latest;
                return references.check(latest, record.folder(), io, this::isItself);
              });
    }
  }

  private boolean isItself(ScannedTable other) {
    return other.record != null
        && other.record.id().equals(record.id())
        && other.table.equals(record.table());
  }

  void checkMarkers(OwnerCheck ownerCheck) {
    table = ownerCheck.checkMarkers(table, io);
  }

  /**
   * Takes the namespace as it is after this sweep has written to it, and the record if it is still
   * this sweep's.
   */
  void confirm(NamespaceState namespace, Predicate<TrashRecord> isAsWritten) {
    table = table.withNamespace(namespace.properties);
    Optional<TrashRecord> stored =
        namespace.current(record).filter(now -> now.isUnchangedSince(record)).filter(isAsWritten);
    takenByOther = stored.isEmpty();
    stored.ifPresentOrElse(
        now -> record = now, () -> defer("another client has changed its record"));
  }

  void defer(String why) {
    verdict = Verdict.of(Verdict.Action.DEFER, why, null);
  }

  /** The tables that are {@code going} too, by their records' ids, make no claim. */
  void decide(Set<String> going) {
    List<Claim> claims = new ArrayList<>(check.claims);
    claims.removeIf(claim -> claim.recordId != null && going.contains(claim.recordId));
    checked = checked.checkedBy(check.withClaims(claims));
    // A slow sweep lists the catalog again after it has confirmed its records.
    Optional.ofNullable(checkedAgainst)
        .map(scan -> scan.namespaces.get(record.namespace()))
        .filter(
            state -> Protection.ofNamespace(state.name, state.name, state.properties).isPresent())
        .ifPresent(state -> table = table.withNamespace(state.properties));
    verdict = SweepRules.decide(facts(), checked, policy, context.time.now());
  }

  private SweepFacts facts() {
    ScanResult scan = checkedAgainst;
    return new SweepFacts(
        table,
        record.id(),
        record.droppedAt(),
        record.keepsShared(),
        metadata,
        scan == null
            ? List.of()
            : Lists.transform(scan.liveWithUuid(record.uuid()), live -> live.table),
        scan == null ? List.of() : scan.unloadable);
  }

  /** Notes which of the tables that go with it will lose files through its purge. */
  void linkBorrowers(Map<String, SweepEntry> going) {
    check.claims.stream()
        .flatMap(claim -> Stream.ofNullable(going.get(claim.recordId)))
        .forEach(borrower -> borrower.owners.add(this));
  }

  /** Deletes its files, but not in a dry run, and finds those that it leaves. */
  void delete() {
    Plan plan = Objects.requireNonNull(Objects.requireNonNull(verdict).plan);
    if (!policy.isDryRun()) {
      deletion = new Deletion(plan, context.progress, io, context.service.callerStorage());
      deletion.run();
    }
    if (failedDeletion().isEmpty()) {
      unreferencedFiles =
          policy.isDryRun()
              ? UnreferencedFiles.find(plan, io)
              : UnreferencedFiles.findAndTidy(plan, io);
    }
  }

  /** Whether nothing stands against deleting its files so far. */
  boolean isOpen() {
    return verdict == null || verdict.is(Verdict.Action.DELETE);
  }

  /** Whether its record goes, because its files are deleted or never will be. */
  boolean isCleared() {
    return is(Verdict.Action.FORGET) || (deletion != null && deletion.isComplete());
  }

  boolean is(Verdict.Action action) {
    return verdict != null && verdict.is(action);
  }

  /** Whether the sweep has changed the record of a table that still has all its files. */
  boolean shouldRestoreRecord() {
    return marked
        && !isCleared()
        && !mayHaveDeleted()
        && owners.stream().noneMatch(SweepEntry::mayHaveDeleted);
  }

  private boolean mayHaveDeleted() {
    return deletion != null && !deletion.wasDeniedThroughout();
  }

  public Optional<Deletion> failedDeletion() {
    return Optional.ofNullable(deletion).filter(begun -> !begun.isComplete());
  }

  /** Whether something could not be read or written. Another sweep's taking over is no failure. */
  public boolean isDeferredByFailure() {
    return is(Verdict.Action.DEFER) && !takenByOther;
  }

  public List<FileRow> rows() {
    List<FileRow> rows = new ArrayList<>(Objects.requireNonNull(verdict).rows());
    rows.addAll(unreferencedFiles);
    return rows;
  }

  /** Why the table is still in the trash, if it is. */
  public Optional<RuntimeException> problem() {
    String drop = record.nameIn(context.names);
    if (deletion != null && !deletion.isComplete()) {
      return Optional.of(
          ErrorCode.PURGE_INCOMPLETE.exception(
              "Could not delete all the files of dropped table %1$s: %2$s. Remove the cause, then"
                  + " run PURGE DROPPED TABLE %1$s.",
              drop, deletion.describeFailure()));
    } else if (verdict != null && verdict.is(Verdict.Action.DEFER)) {
      return Optional.of(
          ErrorCode.PURGE_UNCHECKED.exception(
              "Cannot purge dropped table %1$s now, since %2$s. No file was deleted. Remove that"
                  + " cause, then run PURGE DROPPED TABLE %1$s.",
              drop, verdict.reason));
    }
    return Optional.ofNullable(verdict)
        .filter(refused -> refused.code != null)
        .map(Verdict::refusal);
  }

  /** Writes its audit line, and warns of what is left. */
  void log(AuditLog.Line line) {
    if (deletion != null) {
      deletion.count(line);
    }
    problem()
        .ifPresent(
            problem -> {
              line.reason(problem.getMessage());
              LOG.warn("{}", problem.getMessage());
            });
    if (isCleared()) {
      line.write(deletion == null ? "forgotten" : "purged");
      FileRow.describeKept(rows())
          .ifPresent(
              kept ->
                  LOG.warn(
                      "Cleared dropped table {}, and kept: {}.",
                      record.nameIn(context.names),
                      kept));
    } else if (deletion != null) {
      line.write("half purged");
    } else if (isOpen()) {
      line.write("cancelled");
    } else {
      line.write(is(Verdict.Action.DEFER) ? "deferred" : "refused");
    }
  }
}
