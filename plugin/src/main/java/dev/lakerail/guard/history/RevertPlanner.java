package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.SinkPositions;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.service.LoadedTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.util.concurrent.MoreExecutors;
import org.apache.iceberg.util.PartitionSet;
import org.jspecify.annotations.Nullable;

/**
 * Plans the commit that leaves a table as if some of its commits had not happened: it removes the
 * files that they added, and puts back those that they removed. It refuses wherever a later commit
 * would have had another effect without them.
 */
final class RevertPlanner {
  private static final List<String> PATH = List.of(DataFile.FILE_PATH.name());
  private static final List<String> PARTITION = List.of(DataFile.PARTITION_NAME);

  private final String name;
  private final TableMetadata base;
  private final FileIO io;
  private final Snapshot head;
  private final MainLine line;
  private final List<Snapshot> reverted;

  /** What the commits so far have added and not removed again. */
  private FileSelection added;

  private final FileSelection putBack;
  private final List<Snapshot> sources = new ArrayList<>();

  /**
   * @param reverted commits on the line, oldest first
   */
  RevertPlanner(String name, LoadedTable loaded, MainLine line, List<Snapshot> reverted) {
    this.name = name;
    this.base = loaded.metadata();
    this.io = loaded.io();
    this.head = base.currentSnapshot();
    this.line = line;
    this.reverted = reverted;
    this.added = new FileSelection(base, io);
    this.putBack = new FileSelection(base, io);
  }

  /** The snapshots whose files the plan reads. Throws if one of them has expired. */
  List<Snapshot> snapshotsToCheck() {
    List<Snapshot> snapshots = new ArrayList<>(List.of(head));
    for (Snapshot commit : reverted) {
      snapshots.add(commit);
      Stream.ofNullable(parentOf(commit)).forEach(snapshots::add);
    }
    return snapshots;
  }

  /**
   * @param missing what those snapshots lack, all of it data or delete files
   */
  PendingUndo plan(PendingUndo undo, Set<String> missing) {
    reverted.forEach(this::takeIn);
    if (reverted.stream().allMatch(MainLine::isCompaction)) {
      return undo.because("A compaction changes no row.");
    }
    FileSelection removed = locateAdded();
    removed.cancel(putBack);
    requireWhole(removed, missing);

    FileChange files = new FileChange(manifests(head), removed, putBack);
    List<Map<String, String>> sinkSteps =
        new SinkPositions(RestorePlanner.ancestors(head, base))
            .stepsTo(line.positionsWithout(reverted));
    // Even with no file to change, the snapshot records that these commits no longer count.
    Map<String, String> summary = NewSnapshot.totalsOf(head);
    summary.put(Summaries.REVERT, Summaries.ids(reverted));
    undo.forward = new ForwardCommit(head, files, sinkSteps, DataOperations.OVERWRITE, summary);
    undo.sources = sources;
    undo.count(putBack.records(), removed.records());
    undo.notes.addAll(undo.forward.notes());
    if (files.addsFiles() && Protection.isManagedByGoogle(base.properties())) {
      undo.notes.add(
          "Google expires nothing while the table has a tag, so drop it once the commits before"
              + " this one have expired.");
    }
    return undo;
  }

  private void takeIn(Snapshot commit) {
    if (Summaries.isUndo(commit) && line.hasRevertAfter(commit)) {
      throw refusal("a later REVERT relied on what snapshot " + commit.snapshotId() + " undid");
    }
    Snapshot parent = parentOf(commit);
    FileSelection came = onlyIn(commit, parent);
    FileSelection gone = onlyIn(parent, commit);
    cancel(came, gone);
    FileSelection others = gone.copy();
    FileSelection stillAdded = added.copy();
    cancel(others, stillAdded);
    if (MainLine.isCompaction(commit) && stillAdded.size() == added.size()) {
      return;
    }
    if (addsDeletes(commit)) {
      throw refusal("snapshot " + commit.snapshotId() + " added delete files");
    } else if (gone.size() == 0
        && !DataOperations.APPEND.equals(commit.operation())
        && Summaries.get(commit, SnapshotSummary.REMOVED_DELETE_FILES_PROP) != null) {
      throw refusal("snapshot " + commit.snapshotId() + " removed delete files");
    }
    if (parent != null) {
      requireNoDeletes(gone, parent, "removed");
    }
    if (others.size() > 0) {
      line.after(commit, reverted).forEach(later -> requireHarmless(later, others));
    }
    if (sources.isEmpty() || others.size() > 0) {
      sources.add(parent != null ? parent : commit);
    }
    putBack.addAll(others);
    added = stillAdded;
    added.addAll(came);
  }

  private @Nullable Snapshot parentOf(Snapshot commit) {
    Snapshot parent = commit.parentId() == null ? null : base.snapshot(commit.parentId());
    if (parent == null && commit.parentId() != null) {
      throw refusal("the state before snapshot " + commit.snapshotId() + " has expired");
    } else if (parent == null && commit.sequenceNumber() > 1) {
      throw refusal("snapshot " + commit.snapshotId() + " replaced the table");
    }
    return parent;
  }

  private boolean addsDeletes(Snapshot commit) {
    return commit.deleteManifests(io).stream()
        .anyMatch(
            manifest ->
                Objects.equals(manifest.snapshotId(), commit.snapshotId())
                    && manifest.hasAddedFiles());
  }

  /** Files can come back only past a commit that would have left them alone. */
  private void requireHarmless(Snapshot later, FileSelection files) {
    if (MainLine.isCompaction(later) || DataOperations.APPEND.equals(later.operation())) {
      return;
    } else if (!"true".equals(Summaries.get(later, SnapshotSummary.REPLACE_PARTITIONS_PROP))
        || overwritesAny(later, files)) {
      throw refusal(
          Summaries.describe(later)
              + " came later, and might have changed the rows that would come back");
    }
  }

  private boolean overwritesAny(Snapshot overwrite, FileSelection files) {
    Snapshot parent = parentOf(overwrite);
    FileSelection written = onlyIn(overwrite, parent);
    cancel(written, onlyIn(parent, overwrite));
    Set<Integer> specs =
        Stream.concat(written.manifests().stream(), files.manifests().stream())
            .map(ManifestFile::partitionSpecId)
            .collect(Collectors.toSet());
    if (specs.size() > 1 || written.size() == 0) {
      return true;
    }
    PartitionSpec spec = written.specOf(written.manifests().get(0));
    PartitionSet partitions = PartitionSet.create(Map.of(spec.specId(), spec));
    written.forEach(
        PARTITION, (manifest, index, file) -> partitions.add(spec.specId(), file.partition()));
    return files
        .findAny(PARTITION, file -> partitions.contains(spec.specId(), file.partition()))
        .isPresent();
  }

  /** The files that the commits added, where the current snapshot lists them. */
  private FileSelection locateAdded() {
    FileSelection current = onlyIn(head, null);
    // A manifest that is still current needs no reading.
    FileSelection located = added.takeOut(manifests(head));
    current.removeAll(located);
    FileSelection rest = current.copy();
    cancel(rest, added);
    Optional<DataFile> lost = added.findAny(PATH, file -> true);
    if (lost.isPresent()) {
      throw refusal(
          removerOf(lost.get().location()) + " has removed or rewritten a file that is to go");
    }
    current.removeAll(rest);
    located.addAll(current);
    requireNoDeletes(located, head, "added");
    return located;
  }

  private String removerOf(String path) {
    for (Snapshot later : line.after(reverted.get(0), reverted)) {
      if (!DataOperations.APPEND.equals(later.operation())) {
        Snapshot parent = parentOf(later);
        FileSelection gone = onlyIn(parent, later);
        cancel(gone, onlyIn(later, parent));
        if (gone.findAny(PATH, file -> file.location().equals(path)).isPresent()) {
          return Summaries.describe(later);
        }
      }
    }
    return "a later commit";
  }

  /** Iceberg's own scan says which delete files apply to a file. */
  private void requireNoDeletes(FileSelection files, Snapshot snapshot, String what) {
    if (files.size() == 0 || snapshot.deleteManifests(io).isEmpty()) {
      return;
    }
    Map<String, Long> deletedBy = new HashMap<>();
    try (CloseableIterable<FileScanTask> tasks =
        new BaseTable(new StaticTableOperations(base, io, null), name, report -> {})
            .newScan()
            .useSnapshot(snapshot.snapshotId())
            .planWith(MoreExecutors.newDirectExecutorService())
            .planFiles()) {
      for (FileScanTask task : tasks) {
        task.deletes()
            .forEach(
                deletes -> deletedBy.put(task.file().location(), deletes.dataSequenceNumber()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Optional<DataFile> hit = files.findAny(PATH, file -> deletedBy.containsKey(file.location()));
    if (hit.isPresent()) {
      Long sequenceNumber = deletedBy.get(hit.get().location());
      String commit =
          base.snapshots().stream()
              .filter(other -> Objects.equals(other.sequenceNumber(), sequenceNumber))
              .findFirst()
              .map(Summaries::describe)
              .orElse("an earlier commit");
      throw refusal("delete files of " + commit + " apply to a file that was " + what);
    }
  }

  private void requireWhole(FileSelection removed, Set<String> missing) {
    if (missing.isEmpty()) {
      return;
    }
    FileSelection staying = onlyIn(head, null);
    staying.removeAll(removed);
    Stream.concat(
            Stream.of(staying, putBack)
                .flatMap(
                    files ->
                        files.findAny(PATH, file -> missing.contains(file.location())).stream()),
            FileSelection.deleteFiles(manifests(head), base, io).stream())
        .map(file -> file.location())
        .filter(missing::contains)
        .findFirst()
        .ifPresent(
            path -> {
              throw lacks(name, path);
            });
  }

  static RuntimeException lacks(String name, String path) {
    return ErrorCode.TABLE_UNREADABLE.exception(
        "Cannot revert %1$s: it needs %2$s, which is missing or damaged. Nothing was changed. Run"
            + " RESTORE TABLE %1$s FROM STORAGE, then this statement again.",
        name, path);
  }

  private void cancel(FileSelection some, FileSelection others) {
    if (Math.min(some.size(), others.size()) > FileSelection.MOST_MATCHED) {
      throw refusal(
          "there are over " + Text.number(FileSelection.MOST_MATCHED) + " files to compare");
    }
    some.cancel(others);
  }

  private FileSelection onlyIn(@Nullable Snapshot snapshot, @Nullable Snapshot other) {
    return FileSelection.onlyIn(manifests(snapshot), manifests(other), base, io);
  }

  private List<ManifestFile> manifests(@Nullable Snapshot snapshot) {
    List<ManifestFile> manifests = FileSelection.manifestsOf(snapshot, io);
    if (!manifests.stream().allMatch(FileSelection::isCounted)) {
      throw refusal("its manifests are of format 1");
    }
    return manifests;
  }

  private RuntimeException refusal(String why) {
    return refusal(name, base, reverted.get(0), why);
  }

  /** Names the RESTORE to the state before a commit. */
  static RuntimeException refusal(String name, TableMetadata table, Snapshot first, String why) {
    Snapshot parent = first.parentId() == null ? null : table.snapshot(first.parentId());
    String restore =
        parent != null
            ? RestorePoint.of(parent).statement(name)
            : RestorePoint.before(first).statement(name)
                + (first.parentId() == null ? "" : " FROM STORAGE");
    return ErrorCode.REVERT_REFUSED.exception(
        "Cannot revert %s: %s. Nothing was changed. %s",
        name,
        why,
        Summaries.created(table, first)
            ? "The table was created with snapshot "
                + first.snapshotId()
                + ", so it has no state before that."
            : restore
                + " undoes snapshot "
                + first.snapshotId()
                + " together with every later commit.");
  }
}
