package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.RecordFacts;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One trash record on its way through a sweep. */
public final class SweepEntry {
  /** The record as this sweep last read it. */
  public TrashRecord record;

  final Facts facts;
  final RecordFacts recordFacts;

  /** Whether the sweep has tried to mark it. After a failed request, the mark may be stored. */
  boolean marked;

  /** Null until something has been decided. */
  @Nullable Verdict verdict;

  boolean takenByOther;
  @Nullable CheckResult check;
  @Nullable ScanResult checkedAgainst;
  @Nullable Deletion deletion;
  List<FileRow> unreferencedFiles = List.of();

  /** The entries of this sweep whose purge takes files that this one's table reads. */
  final List<SweepEntry> owners = new ArrayList<>();

  SweepEntry(TrashRecord record, Facts facts) {

    this.record = record;
    this.recordFacts = new RecordFacts(record.id(), record.droppedAt(), record.keepsShared());
    this.facts = facts.folder(record.folder()).record(recordFacts);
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
  public Optional<RuntimeException> problem(Names names) {
    String drop = record.nameIn(names);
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

  /** Writes its audit line. */
  void log(AuditLog.Line line, Names names) {
    if (deletion != null) {
      deletion.count(line);
    }
    problem(names).ifPresent(problem -> line.reason(problem.getMessage()));
    if (isCleared()) {
      line.write(deletion == null ? "forgotten" : "purged");
    } else if (deletion != null) {
      line.write("half purged");
    } else if (isOpen()) {
      line.write("cancelled");
    } else {
      line.write(is(Verdict.Action.DEFER) ? "deferred" : "refused");
    }
  }
}
