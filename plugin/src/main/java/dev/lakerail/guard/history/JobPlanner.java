package dev.lakerail.guard.history;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.LoadedTable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.PropertyUtil;

/** Plans how one table undoes what a job committed to it. */
final class JobPlanner {
  private final Job job;
  private final String name;
  private final LoadedTable loaded;
  private final TableMetadata base;
  private final RestoreCommand restore;
  private final RevertCommand revert;

  /** False once it is clear that commits have expired of which no metadata file tells. */
  private boolean knowsAllCommits = true;

  JobPlanner(GuardContext context, Job job, TableIdentifier table, LoadedTable loaded) {
    this.job = job;
    this.name = context.names.table(table);
    this.loaded = loaded;
    this.base = loaded.metadata();
    this.restore = new RestoreCommand(context, table);
    this.revert = new RevertCommand(context, table);
  }

  /** Empty if the job has not committed to the table. */
  Optional<PendingUndo> plan() {
    refuseIfPartlyExpired();
    List<Snapshot> all = base.snapshots().stream().filter(this::isOwn).collect(Collectors.toList());
    if (all.isEmpty()) {
      return Optional.empty();
    }
    MainLine line = new MainLine(base, base.currentSnapshot(), this::isOwn);
    for (Snapshot commit : all) {
      if (!MainLine.isCompaction(commit) && RevertCommand.isCutOff(commit, line, base)) {
        throw revert.cutOff(base, commit);
      }
    }
    List<Snapshot> commits = ownOn(line);
    if (commits.isEmpty()) {
      return Optional.of(
          skip("No commit of the job changes a row on main, or they have all been undone."));
    } else if (Summaries.created(base, commits.get(0))) {
      return Optional.of(revert.unchanged(loaded).madeSince("The job made the table.", name));
    }
    PendingUndo undo =
        line.areNewest(commits)
            ? restoreStateBefore(commits)
            : revert.planCommits(loaded, line, commits);
    addNotes(undo, commits.get(0), all);
    return Optional.of(undo);
  }

  /** A staged write is still the job's after someone else has published it. */
  private boolean isOwn(Snapshot snapshot) {
    long sourceId =
        PropertyUtil.propertyAsLong(
            Objects.requireNonNullElse(snapshot.summary(), Map.of()),
            SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP,
            -1);
    Snapshot source = base.snapshot(sourceId);
    return job.made(snapshot) || (source != null && job.made(source));
  }

  private PendingUndo skip(String why) {
    return revert.unchanged(loaded).because(why);
  }

  /** Oldest first, from the first that changed a row. */
  private List<Snapshot> ownOn(MainLine line) {
    return Lists.reverse(line.commits).stream()
        .filter(this::isOwn)
        .dropWhile(MainLine::isCompaction)
        .collect(Collectors.toList());
  }

  /**
   * Looks for the job among the expired snapshots. The metadata file that the oldest ancestor came
   * with still has that one's ancestors, so each read goes back by a whole retention.
   */
  private void refuseIfPartlyExpired() {
    Snapshot oldest = MainLine.oldestAncestor(base);
    while (oldest != null && oldest.parentId() != null && job.mayPrecede(oldest)) {
      long id = oldest.snapshotId();
      long millis = oldest.timestampMillis();
      List<Snapshot> older =
          base.previousFiles().stream()
              .filter(entry -> entry.timestampMillis() >= millis)
              .findFirst()
              .flatMap(entry -> History.readLogged(name, base, loaded.io(), entry.file()))
              .map(metadata -> RestorePlanner.ancestors(metadata.snapshot(id), metadata))
              .orElse(List.of());
      if (older.size() < 2) {
        knowsAllCommits = false;
        return;
      }
      for (Snapshot commit : Lists.reverse(older.subList(1, older.size()))) {
        if (isOwn(commit) && !MainLine.isCompaction(commit)) {
          throw revert.cutOff(base, commit);
        }
      }
      oldest = Iterables.getLast(older);
    }
  }

  /** The present schema stays, unless the job replaced the table. */
  private PendingUndo restoreStateBefore(List<Snapshot> newest) {
    TableState state = TableState.of(base);
    Snapshot first = newest.get(0);
    while (first.parentId() == null && first.sequenceNumber() > 1) {
      Snapshot replace = first;
      state =
          History.read(name, base, loaded.io())
              .stateBefore(replace)
              .orElseThrow(() -> refusal(replace, "the state that the job replaced has expired"));
      MainLine line = new MainLine(base, state.snapshot, this::isOwn);
      List<Snapshot> earlier = ownOn(line);
      if (state.snapshot == null) {
        return noteEmptyReplace(restoreTo(state, replace), replace);
      } else if (earlier.isEmpty()) {
        return restoreTo(state, replace);
      }
      first = earlier.get(0);
      if (!line.areNewest(earlier)) {
        throw refusal(
            first, "the job replaced the table, and others committed between its earlier commits");
      }
    }
    Snapshot parent = first.parentId() == null ? null : base.snapshot(first.parentId());
    if (parent == null && first.parentId() != null) {
      throw refusal(first, "the state before the job's first commit has expired");
    }
    return restoreTo(state.with(parent), first);
  }

  private PendingUndo restoreTo(TableState state, Snapshot first) {
    RestorePoint point =
        state.snapshot == null ? RestorePoint.before(first) : RestorePoint.of(state.snapshot);
    PendingUndo undo = restore.checkAndPlan(loaded, new PastState(point, state, base));
    undo.verb = Changes.REVERT;
    if (undo.forward != null) {
      undo.forward.markAsRevert();
    }
    return undo;
  }

  private PendingUndo noteEmptyReplace(PendingUndo undo, Snapshot first) {
    base.snapshotLog().stream()
        .takeWhile(entry -> entry.snapshotId() != first.snapshotId())
        .reduce((earlier, later) -> later)
        .ifPresent(
            entry ->
                undo.notes.add(
                    "The table was emptied before the job's rows came, by a commit with no"
                        + " application id. "
                        + RestorePoint.version(Long.toString(entry.snapshotId())).statement(name)
                        + " undoes that too."));
    return undo;
  }

  private RuntimeException refusal(Snapshot first, String why) {
    return RevertPlanner.refusal(name, base, first, why);
  }

  private void addNotes(PendingUndo undo, Snapshot first, List<Snapshot> all) {
    Snapshot parent = first.parentId() == null ? null : base.snapshot(first.parentId());
    TableState before = TableState.of(parent != null ? parent : first, base);
    if (undo.changed.schema().sameSchema(base.schema())
        && !before.schema.sameSchema(base.schema())) {
      undo.notes.add(
          "A schema change has no application id, so this one stays: "
              + String.join("; ", Changes.columns(before.schema, base.schema()))
              + ".");
    }
    new TreeMap<>(base.refs())
        .forEach(
            (ref, to) -> {
              if (!ref.equals(SnapshotRef.MAIN_BRANCH)
                  && !Collections.disjoint(
                      all, RestorePlanner.ancestors(base.snapshot(to.snapshotId()), base))) {
                undo.notes.add(
                    (to.isTag() ? "Tag " : "Branch ") + ref + " keeps the job's commits.");
              }
            });
    if (!knowsAllCommits) {
      undo.notes.add(
          "Older commits have expired, and no metadata file says whose they were. If any was the"
              + " job's, it stays.");
    }
  }
}
