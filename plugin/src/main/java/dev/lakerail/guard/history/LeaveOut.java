package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.service.LoadedTable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;

/**
 * SKIP MISSING: one commit that takes files which are gone for good out of the current snapshot.
 */
public final class LeaveOut {
  private static final List<String> PATH_AND_ROWS =
      List.of(DataFile.FILE_PATH.name(), DataFile.RECORD_COUNT.name());

  private final GuardContext context;

  public LeaveOut(GuardContext context) {
    this.context = context;
  }

  /**
   * Returns the number of rows in the files that it leaves out.
   *
   * @param missing all that the current snapshot lacks, and not empty
   */
  public long run(TableIdentifier table, LoadedTable loaded, Set<String> missing, boolean dryRun) {
    return StateCheck.relyingOnFiles(
        context.names.table(table), () -> leaveOut(table, loaded, missing, dryRun));
  }

  private long leaveOut(
      TableIdentifier table, LoadedTable loaded, Set<String> missing, boolean dryRun) {
    TableMetadata base = loaded.metadata();
    Snapshot head = base.currentSnapshot();
    FileIO io = loaded.io();
    if (missing.contains(head.manifestListLocation())) {
      throw refusal(table, "its manifest list is among them, so no file of the table is known");
    }
    Map<Boolean, List<ManifestFile>> byMissing =
        FileSelection.manifestsOf(head, io).stream()
            .collect(Collectors.partitioningBy(manifest -> missing.contains(manifest.path())));
    List<ManifestFile> lost = Objects.requireNonNull(byMissing.get(true));
    List<ManifestFile> whole = Objects.requireNonNull(byMissing.get(false));
    if (!head.allManifests(io).stream().allMatch(FileSelection::isCounted)) {
      throw refusal(table, "its manifests are of format 1, and do not count their rows");
    } else if (lost.stream().anyMatch(manifest -> manifest.content() != ManifestContent.DATA)
        || FileSelection.deleteFiles(whole, base, io).stream()
            .anyMatch(file -> missing.contains(file.location()))) {
      throw refusal(table, "a delete file is among them, so rows that were deleted would be back");
    }

    AtomicLong rows = new AtomicLong(lost.stream().mapToLong(FileSelection::liveRecords).sum());
    FileSelection removed = FileSelection.onlyIn(whole, List.of(), base, io);
    removed.forEach(
        PATH_AND_ROWS,
        (manifest, index, file) -> {
          if (missing.contains(file.location())) {
            rows.addAndGet(file.recordCount());
          } else {
            removed.in(manifest).clear(index);
          }
        });

    if (!dryRun) {
      Map<String, String> summary = NewSnapshot.totalsOf(head);
      if (!lost.isEmpty()) {
        summary.remove(SnapshotSummary.TOTAL_FILE_SIZE_PROP);
      }
      FileChange files = new FileChange(whole, removed, new FileSelection(base, io));
      ForwardCommit commit =
          new ForwardCommit(head, files, List.of(), DataOperations.DELETE, summary);
      new TableCommit(context, table, base, "leave the missing files out of")
          .send(commit.addTo(base, io, context), List.of());
    }
    return rows.get();
  }

  private RuntimeException refusal(TableIdentifier table, String why) {
    return ErrorCode.TABLE_UNREADABLE.exception(
        "Cannot leave the missing files out of %1$s: %2$s. No commit was made. DESCRIBE HISTORY"
            + " %1$s lists earlier states. The statement of one that is whole makes the table"
            + " readable, without the commits since.",
        context.names.table(table), why);
  }
}
