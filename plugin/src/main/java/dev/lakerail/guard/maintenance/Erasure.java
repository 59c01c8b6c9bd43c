package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.files.PlannedCommits;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredManifest;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.rules.ErasureRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import dev.lakerail.guard.rules.OrphanRules;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.storage.SoftDeletes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RewriteManifests;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * What {@code VACUUM TABLE … RETAIN '0s'} does beyond an expiry. Afterwards no live object in the
 * table's folder holds a deleted value, or a row says what may and how to remove it.
 */
final class Erasure {
  private final GuardContext context;
  private final Policy policy;
  private final TableIdentifier table;
  private final String name;
  private final FileIO io;
  private final VacuumReport report;
  private @Nullable TableMetadata after;

  Erasure(
      GuardContext context, Policy policy, TableIdentifier table, FileIO io, VacuumReport report) {
    this.context = context;
    this.policy = policy;
    this.table = table;
    this.name = context.names.table(table);
    this.io = io;
    this.report = report;
  }

  /**
   * A manifest keeps an entry for each file that its commit removed, with that file's column
   * bounds. So the current snapshot gets a successor without such entries, and without delete files
   * that apply to nothing.
   */
  TableMetadata rewriteManifests(TableMetadata metadata) {
    Snapshot head = metadata.currentSnapshot();
    if (head == null
        || !new TableFiles(context)
            .walk(
                List.of(StoredManifest.listOf(head)), io, ConcurrentHashMap.newKeySet(), file -> {})
            .isEmpty()) {
      return metadata;
    }
    if (!policy.isDryRun()) {
      return Expiry.commit(
              context, table, metadata, io, base -> PlannedCommits.of(base, io, this::rewrite))
          .stored;
    }
    Tally stale = new Tally();
    head.allManifests(io).stream()
        .filter(ManifestFile::hasDeletedFiles)
        .forEach(manifest -> stale.add(manifest.path(), manifest.length()));
    if (stale.count() > 0) {
      report.add(
          name,
          new FileRow(
              Outcome.DELETE,
              FileKind.MANIFEST.label,
              stale,
              "they hold the column bounds of removed files, and would be rewritten in a new"
                  + " snapshot"));
    }
    return metadata;
  }

  /** Has the search take in what an earlier, failed erasure left, and count the young files. */
  void widen(OrphanSearch search, Expiry expiry, MetadataFolder folder) {
    after = expiry.after;
    search.expiredEarlier = leftByEarlierExpiries(expiry.before, folder);
    search.countsYoung = true;
  }

  private void rewrite(Table planned) {
    if (planned.currentSnapshot() == null) {
      return;
    }
    List<DeleteFile> deletes = deleteFiles(planned);
    if (!deletes.isEmpty() && appliedDeletes(planned).count() == 0) {
      RewriteFiles dangling = planned.newRewrite();
      deletes.forEach(dangling::deleteFile);
      dangling.commit();
    }
    Snapshot head = planned.currentSnapshot();
    List<ManifestFile> emptied =
        head.deleteManifests(io).stream()
            .filter(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles())
            .collect(Collectors.toList());
    if (!emptied.isEmpty()
        || head.dataManifests(io).stream().anyMatch(ManifestFile::hasDeletedFiles)) {
      RewriteManifests manifests =
          planned.rewriteManifests().clusterBy(file -> 0).rewriteIf(ManifestFile::hasDeletedFiles);
      emptied.forEach(manifests::deleteManifest);
      manifests.commit();
    }
  }

  private List<DeleteFile> deleteFiles(Table planned) {
    List<DeleteFile> files = new ArrayList<>();
    for (ManifestFile manifest : planned.currentSnapshot().deleteManifests(io)) {
      forEach(
          ManifestFiles.readDeleteManifest(manifest, io, planned.specs()),
          file -> files.add(file.copyWithoutStats()));
    }
    return files;
  }

  /** The data files that a delete file applies to. */
  private Tally appliedDeletes(Table planned) {
    Tally files = new Tally();
    if (planned.currentSnapshot() != null
        && !planned.currentSnapshot().deleteManifests(io).isEmpty()) {
      forEach(
          planned.newScan().planFiles(),
          task -> {
            if (!task.deletes().isEmpty()) {
              files.add(task.file().location(), task.file().fileSizeInBytes());
            }
          });
    }
    return files;
  }

  private static <T> void forEach(CloseableIterable<T> items, Consumer<T> action) {
    try (items) {
      items.forEach(action);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The snapshots that earlier expiries removed, and whose manifest lists are still there. Their
   * files were committed once, so they are no running write's, however young they are.
   */
  private List<Snapshot> leftByEarlierExpiries(TableMetadata metadata, MetadataFolder folder) {
    Set<String> listed = ConcurrentHashMap.newKeySet();
    folder.files.forEach(file -> listed.add(file.location()));
    metadata.snapshots().forEach(snapshot -> listed.remove(snapshot.manifestListLocation()));
    Queue<Snapshot> left = new ConcurrentLinkedQueue<>();
    if (listed.stream().anyMatch(path -> path.contains("/metadata/snap-"))) {
      Parallel.forEach(
          metadata.previousFiles(),
          entry ->
              MetadataFiles.metadata(io, entry.file()).stream()
                  .flatMap(earlier -> earlier.snapshots().stream())
                  .filter(snapshot -> listed.remove(snapshot.manifestListLocation()))
                  .forEach(left::add));
    }
    return List.copyOf(left);
  }

  /** Adds a row for each thing that may still hold a deleted value. */
  void reportWhatRemains(UnusedFiles unused, NamespaceState namespace) {
    TableMetadata after = Objects.requireNonNull(this.after);
    ErasureRules.holders(context.names, table, after).forEach(row -> report.add(name, row));
    if (unused.unsoundOfKept.isEmpty()) {
      keep(
          "data",
          appliedDeletes(
              new BaseTable(new StaticTableOperations(after, io, null), name, scan -> {})),
          "delete files only hide their deleted rows; run "
              + context.names.call(
                  "rewrite_data_files",
                  table,
                  "options => map('delete-file-threshold', '1', 'use-starting-sequence-number',"
                      + " 'false')")
              + ", and then this statement again");
    }
    keep(
        "orphan",
        unused.young,
        "no snapshot names them, but a running write may be about to; run this statement again once"
            + " they are older than lakerail.vacuum.orphan-age");
    String folder = StoragePaths.folder(after.location());
    keep(
        "stray",
        bystanders(folder),
        "VACUUM never deletes hidden files, or files beside data/ and metadata/; if they hold such"
            + " rows, delete them with gcloud storage rm");
    for (TrashRecord record :
        namespace.matching(one -> one.table().equals(table) || one.uuid().equals(after.uuid()))) {
      report.add(
          name,
          new FileRow(
              Outcome.KEEP,
              "dropped_copy",
              null,
              "an earlier table of this name is in the trash; run PURGE DROPPED TABLE "
                  + record.nameIn(context.names)));
    }
    report.add(name, new FileRow(Outcome.KEEP, "soft_deleted", null, softDeleted(folder)));
  }

  private Tally bystanders(String folder) {
    Tally files = new Tally();
    FolderListing.forEach(
        io,
        folder,
        file -> {
          if (file.size() > 0
              && !OrphanRules.mayBeOrphan(
                  file.location(), folder, StoragePaths.homeFolders(folder))) {
            files.add(file.location(), file.size());
          }
        });
    return files;
  }

  private String softDeleted(String folder) {
    try {
      SoftDeletes storage = SoftDeletes.of(context.service.callerStorage());
      AtomicLong last = new AtomicLong();
      boolean on =
          storage.listDeleted(
              folder,
              null,
              object -> {
                if (object.getHardDeleteTime() != null) {
                  last.accumulateAndGet(object.getHardDeleteTime().getValue(), Math::max);
                }
              });
      String versions =
          storage.hasNoncurrentVersions(folder)
              ? "; object versioning keeps copies too, until gcloud storage rm or a lifecycle rule"
                  + " removes them"
              : "";
      if (!on) {
        return "the bucket has soft delete off" + versions;
      }
      return (last.get() == 0
              ? "the bucket's soft delete holds no object of this folder yet"
              : "the bucket's soft delete holds the deleted objects until "
                  + Instant.ofEpochMilli(last.get())
                  + ", or longer if an admin has paused hard deletion; nothing can shorten that")
          + versions;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return "the bucket's soft delete holds each deleted object for its window, 7 days by default;"
          + " this caller can't list them to say until when ("
          + Text.clause(e)
          + ")";
    }
  }

  private void keep(String kind, Tally files, String reason) {
    if (files.count() > 0) {
      report.add(name, new FileRow(Outcome.KEEP, kind, files, reason));
    }
  }
}
