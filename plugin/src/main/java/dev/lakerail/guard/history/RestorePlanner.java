package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.SinkPositions;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.service.LoadedTable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Decides how a table gets back to an earlier state. Its rows come back in a new snapshot wherever
 * that can be done, because moving main back stops the streams that read it.
 */
final class RestorePlanner {
  private final TableIdentifier table;
  private final String name;
  private final LoadedTable loaded;
  private final TableMetadata base;
  private final @Nullable Snapshot head;
  private final PastState past;
  private final @Nullable Snapshot target;

  RestorePlanner(TableIdentifier table, String name, LoadedTable loaded, PastState past) {
    this.table = table;
    this.name = name;
    this.loaded = loaded;
    this.base = loaded.metadata();
    this.head = base.currentSnapshot();
    this.past = past;
    this.target = past.state.snapshot;
  }

  /**
   * @param headIsReadable whether the current snapshot has its manifest list and manifests
   */
  PendingUndo plan(boolean headIsReadable) {
    PendingUndo undo = new PendingUndo(table, loaded, layout());
    if (!past.state.schema.sameSchema(base.schema())) {
      undo.notes.addAll(RestoredSchema.notes(past.state.schema, undo.changed.schema(), base));
    }
    if (past.point.schemaOnly) {
      if (!undo.changesNothing()) {
        undo.notes.add(
            "A column that comes back is NULL in the rows that were written or rewritten without"
                + " it.");
      }
      return undo;
    }
    if (past.state.spec == null) {
      undo.notes.add(
          "No metadata file of that state is left. The schema is the snapshot's and the"
              + " partitioning that of its newest files. The sort order is kept where it fits.");
    }
    if (!headIsReadable) {
      replaceMain(undo, "the current snapshot lacks a manifest");
    } else if (!Set.copyOf(manifests(head)).equals(Set.copyOf(manifests(target)))
        || (isBehindHead() && !sinkSteps(head).isEmpty())) {
      obstacle(undo.changed.schema())
          .ifPresentOrElse(reason -> replaceMain(undo, reason), () -> goForward(undo));
    }
    return undo;
  }

  private TableMetadata layout() {
    try {
      if (!past.point.schemaOnly) {
        requireSpecs();
        return Layout.of(past.state, base, writtenSpecId());
      }
      TableMetadata layout = Layout.schemaOnly(past.state, base);
      List<String> retyped = RestoredSchema.retyped(base.schema(), layout.schema());
      if (!retyped.isEmpty()) {
        throw ErrorCode.RESTORE_REFUSED.exception(
            "Cannot restore the schema of %s alone: the table was replaced, and today's rows have"
                + " another type in %s. Nothing was changed. Without SCHEMA ONLY, the old rows come"
                + " back too, in place of today's.",
            name, Changes.columns(retyped));
      }
      return layout;
    } catch (RestoredSchema.NameTakenException e) {
      throw ErrorCode.RESTORE_REFUSED.exception(
          "Cannot restore the schema of %1$s alone: column %2$s was added since, and an old column"
              + " has its name. Nothing was changed. To keep both, run ALTER TABLE %1$s RENAME"
              + " COLUMN %2$s TO %3$s, then this statement again.",
          name, e.column, e.otherName);
    } catch (ValidationException | IllegalArgumentException e) {
      Parallel.checkCancelled();
      throw ErrorCode.RESTORE_REFUSED.exception(
          e,
          "Cannot restore %s: Iceberg does not allow that state in the table now (%s). Nothing was"
              + " changed. %s",
          name,
          Text.clause(e),
          wayToTheRows());
    }
  }

  private String wayToTheRows() {
    if (target == null) {
      return "That state has no rows. CREATE OR REPLACE TABLE can give the table its columns.";
    }
    return hasExpired()
        ? "An admin can read the rows after CALL system.register_table, under another name, with "
            + past.metadata.metadataFileLocation()
            + "."
        : "Copy the rows into a new table with SELECT * FROM "
            + name
            + " VERSION AS OF "
            + target.snapshotId()
            + ".";
  }

  /** An expiry can remove the partition specs of the snapshots that it removes. */
  private void requireSpecs() {
    if (hasExpired()) {
      for (ManifestFile manifest : manifests(target)) {
        PartitionSpec now = base.spec(manifest.partitionSpecId());
        ValidationException.check(
            now != null && now.compatibleWith(past.metadata.spec(manifest.partitionSpecId())),
            "an expiry has removed the partition spec of its files");
      }
    }
  }

  private @Nullable Integer writtenSpecId() {
    return past.state.spec != null || target == null
        ? null
        : target.dataManifests(loaded.io()).stream()
            .max(Comparator.comparing(ManifestFile::sequenceNumber))
            .map(ManifestFile::partitionSpecId)
            .orElse(null);
  }

  /** Why no new snapshot can record the difference, as a clause. */
  private Optional<String> obstacle(Schema schema) {
    List<ManifestFile> both =
        Lists.newArrayList(Iterables.concat(manifests(head), manifests(target)));
    if (!isBehindHead() || !RestoredSchema.retyped(base.schema(), schema).isEmpty()) {
      return Optional.of("that state is not an ancestor of the present one");
    } else if (both.stream().anyMatch(manifest -> manifest.content() != ManifestContent.DATA)) {
      return Optional.of("the table has delete files");
    } else if (!both.stream().allMatch(FileSelection::isCounted)) {
      return Optional.of("its manifests are of format 1");
    }
    return Optional.empty();
  }

  /** Where an expiry has cut main's line of ancestors, any older snapshot may have been on it. */
  private boolean isBehindHead() {
    if (head == null || target == null || hasExpired()) {
      return head != null;
    }
    List<Snapshot> ancestors = ancestors(head, base);
    Snapshot oldest = Iterables.getLast(ancestors);
    return ancestors.stream().anyMatch(ancestor -> ancestor.snapshotId() == target.snapshotId())
        || (oldest.parentId() != null && target.sequenceNumber() < oldest.sequenceNumber());
  }

  private void goForward(PendingUndo undo) {
    FileSelection removed = onlyIn(head, target, undo.changed);
    FileSelection added = onlyIn(target, head, undo.changed);
    if (Math.min(removed.size(), added.size()) > FileSelection.MOST_MATCHED) {
      replaceMain(
          undo,
          "each state has over " + Text.number(FileSelection.MOST_MATCHED) + " files to compare");
      return;
    }
    removed.cancel(added);
    FileChange files = new FileChange(manifests(head), removed, added);
    if (files.addsFiles() && !hasExpired() && Protection.isManagedByGoogle(base.properties())) {
      // Files that are put back need the marker's tag, and Google expires nothing beside a tag.
      replaceMain(undo, "Google manages the table");
    } else if (!files.isEmpty() || !sinkSteps(head).isEmpty()) {
      addSnapshot(undo, head, files, head);
    }
  }

  private void replaceMain(PendingUndo undo, String reason) {
    if (hasExpired()) {
      // Iceberg takes no snapshot back under its old sequence number, so a new one stands in.
      FileSelection none = new FileSelection(undo.changed, loaded.io());
      addSnapshot(undo, null, new FileChange(manifests(target), none, none), target);
    } else {
      TableMetadata.Builder builder = TableMetadata.buildFrom(undo.changed);
      undo.changed =
          (target == null
                  ? builder.removeRef(SnapshotRef.MAIN_BRANCH)
                  : builder.setBranchSnapshot(target.snapshotId(), SnapshotRef.MAIN_BRANCH))
              .build();
      undo.expected = TableState.of(undo.changed);
      undo.sources = target == null ? List.of() : List.of(target);
    }
    boolean keepsHead =
        head == null
            || (!hasExpired()
                && ancestors(target, base).stream()
                    .anyMatch(own -> own.snapshotId() == head.snapshotId()));
    if (!keepsHead) {
      undo.notes.add(
          "Main leaves its present snapshot behind, because "
              + reason
              + ". A stream that has read the commits which are undone needs a new checkpoint.");
    }
  }

  /**
   * @param start the snapshot that has the manifests which the change starts from
   */
  private void addSnapshot(
      PendingUndo undo, @Nullable Snapshot parent, FileChange files, @Nullable Snapshot start) {
    Map<String, String> summary = NewSnapshot.totalsOf(start);
    summary.put(Summaries.RESTORE, Objects.toString(past.state.snapshotId(), Summaries.EMPTY));
    // As an append, it would give a stream the same rows a second time.
    undo.forward =
        new ForwardCommit(parent, files, sinkSteps(parent), DataOperations.OVERWRITE, summary);
    undo.sources = target == null || hasExpired() ? List.of() : List.of(target);
    undo.expected = undo.expected.with(target);
    undo.notes.addAll(undo.forward.notes());
  }

  private List<Map<String, String>> sinkSteps(@Nullable Snapshot parent) {
    // A position that was carried past an expiry serves where the target's own line has none,
    // unless the sink reached it after the target.
    Iterable<Snapshot> carriers =
        Iterables.filter(
            ancestors(head, base),
            snapshot ->
                DataOperations.REPLACE.equals(snapshot.operation())
                    && Summaries.mayBeState(snapshot)
                    && target != null
                    && SinkPositions.committedAt(snapshot) <= target.timestampMillis());
    return new SinkPositions(ancestors(parent, base))
        .stepsTo(new SinkPositions(Iterables.concat(ancestors(target, past.metadata), carriers)));
  }

  /** Newest first, from the snapshot itself up to the first that is missing. */
  static List<Snapshot> ancestors(@Nullable Snapshot snapshot, TableMetadata metadata) {
    return snapshot == null
        ? List.of()
        : Lists.newArrayList(SnapshotUtil.ancestorsOf(snapshot.snapshotId(), metadata::snapshot));
  }

  private boolean hasExpired() {
    return target != null && base.snapshot(target.snapshotId()) == null;
  }

  private FileSelection onlyIn(
      @Nullable Snapshot snapshot, @Nullable Snapshot other, TableMetadata layout) {
    return FileSelection.onlyIn(manifests(snapshot), manifests(other), layout, loaded.io());
  }

  private List<ManifestFile> manifests(@Nullable Snapshot snapshot) {
    return FileSelection.manifestsOf(snapshot, loaded.io());
  }
}
