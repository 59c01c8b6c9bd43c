package dev.lakerail.guard.history;

import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.RestoreMarker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;

/** Changes a table's rows with a new snapshot on main, so that readers downstream can go on. */
final class ForwardCommit {
  private final @Nullable Snapshot parent;
  private final FileChange files;
  private final List<Map<String, String>> sinkSteps;
  private final String operation;
  private final Map<String, String> summary;

  /**
   * @param parent null to start a new line of snapshots
   * @param sinkSteps for each sink whose position changes, its new summary entries
   * @param summary the totals of the manifests that the change starts from, and its own entries
   */
  ForwardCommit(
      @Nullable Snapshot parent,
      FileChange files,
      List<Map<String, String>> sinkSteps,
      String operation,
      Map<String, String> summary) {
    this.parent = parent;
    this.files = files;
    this.sinkSteps = sinkSteps;
    this.operation = operation;
    this.summary = summary;
  }

  void markAsRevert() {
    summary.put(Summaries.REVERT, "");
  }

  /** Whether it makes files current that an earlier commit removed. */
  boolean putsFilesBack() {
    return files.addsFiles() || parent == null;
  }

  /** Writes the manifests, and returns the metadata with the new snapshots among its changes. */
  TableMetadata addTo(TableMetadata table, FileIO io, GuardContext context) {
    TableMetadata result = putsFilesBack() ? RestoreMarker.addTo(table, io) : table;
    Snapshot last = parent;
    // A summary has room for one sink. The others each get a snapshot that readers skip.
    for (Map<String, String> step : Iterables.skip(sinkSteps, 1)) {
      Map<String, String> entries = NewSnapshot.totalsOf(last);
      entries.putAll(step);
      entries.put(Summaries.SINK_STEP, "true");
      last =
          new NewSnapshot(result, io, last)
              .write(DataOperations.REPLACE, FileSelection.manifestsOf(parent, io), entries);
      result = TableMetadata.buildFrom(result).addSnapshot(last).build();
    }
    Map<String, String> entries = new HashMap<>(summary);
    entries.putAll(Iterables.getFirst(sinkSteps, Map.of()));
    entries.putAll(Summaries.ofApplication(context.engine.applicationId()));
    NewSnapshot next = new NewSnapshot(result, io, last);
    List<ManifestFile> manifests =
        files.write(next, table.formatVersion(), io, entries, context.progress);
    return TableMetadata.buildFrom(result)
        .setBranchSnapshot(next.write(operation, manifests, entries), SnapshotRef.MAIN_BRANCH)
        .build();
  }

  /** What the table's other users should know. */
  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (parent != null) {
      notes.add(
          "The new snapshot is an overwrite, which a stream that reads the table passes with"
              + " streaming-skip-overwrite-snapshots=true.");
    }
    if (!sinkSteps.isEmpty() && parent != null) {
      notes.add(
          "The position of "
              + Text.count(sinkSteps.size(), "streaming sink")
              + " goes back, so a batch that is run again is written again.");
    }
    if (putsFilesBack()) {
      notes.add(
          "The tag "
              + RestoreMarker.TAG
              + " keeps other engines' expiries from deleting the files that came back. VACUUM"
              + " drops it when that is safe.");
    }
    return notes;
  }
}
