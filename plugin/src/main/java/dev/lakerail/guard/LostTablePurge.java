package dev.lakerail.guard;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.purge.Sweep;
import dev.lakerail.guard.recovery.StorageSearch;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;

/**
 * PURGE DROPPED TABLE with an id that only storage knows. The table gets a trash record, and the
 * sweep does the rest, with all of its checks.
 */
final class LostTablePurge {
  private final GuardContext context;
  private final Trash trash;
  private final Policy policy;
  private final TableIdentifier table;
  private final String id;

  LostTablePurge(GuardContext context, Policy policy, TableIdentifier table, String id) {
    this.context = context;
    this.trash = new Trash(context);
    this.policy = policy;
    this.table = table;
    this.id = id;
  }

  /**
   * The rows of a sweep. Empty if SHOW TABLES DROPPED FROM STORAGE does not list the id under this
   * name.
   */
  Optional<List<List<Object>>> run(NamespaceState namespace) {
    FileIO io = context.service.callerStorage();
    return find(namespace)
        .map(
            file ->
                MetadataFiles.soundMetadata(io, file)
                    .map(metadata -> purge(namespace, metadata))
                    .orElseGet(() -> explain(file)));
  }

  private Optional<String> find(NamespaceState namespace) {
    try {
      return new StorageSearch(context).listedFile(namespace, table.name(), id);
    } catch (LakerailException e) {
      // A caller who can't search storage has not seen the id there.
      if (e.code().equals(ErrorCode.RECOVERY_DENIED.name())
          || e.code().equals(ErrorCode.RECOVERY_UNSUPPORTED.name())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private List<List<Object>> purge(NamespaceState namespace, TableMetadata metadata) {
    String folder = folderOf(metadata.metadataFileLocation());
    if (!folder.equals(StoragePaths.folder(metadata.location()))) {
      throw ErrorCode.RECORD_MISMATCH.exception(
          "Cannot purge %s: %s is a copy of the metadata of the table in %s. Nothing was changed."
              + " Delete the copy with gcloud storage rm.",
          context.names.drop(table, id), metadata.metadataFileLocation(), metadata.location());
    }
    // A recovery that was given up may have left some files deleted, so UNDROP must not offer that
    // table.
    List<TrashRecord> givenUp = namespace.recordsOf(folder);
    givenUp.removeIf(earlier -> earlier.state() != TrashRecord.State.RECOVERING);
    TrashRecord record =
        TrashRecord.ofDrop(table, metadata, null, context.service.principal(), context.time.now())
            .formerly(id)
            .inState(givenUp.isEmpty() ? TrashRecord.State.DROPPED : TrashRecord.State.PURGING);
    if (policy.isDryRun() || context.service.isFederated()) {
      return sweep(namespace, record);
    }
    try {
      trash.update(namespace.name, List.of(record), givenUp);
      return sweep(namespace, record);
    } catch (RuntimeException e) {
      // A refusal changes nothing. The record of a purge that has begun stays, for the next sweep.
      Parallel.evenIfCancelled(
          () ->
              trash.tryUpdate(
                  namespace.name,
                  List.of(),
                  trash
                      .read(namespace.name)
                      .matching(now -> now.id().equals(record.id()) && now.isPlainDrop())));
      throw e;
    }
  }

  private List<List<Object>> sweep(NamespaceState namespace, TrashRecord record) {
    return new Sweep(context, policy, new TrashListing(context))
        .run(List.of(namespace.with(record)), one -> one.id().equals(record.id()))
        .rows(entry -> true);
  }

  /** Without its metadata file nothing says which objects are the table's, so none is deleted. */
  private List<List<Object>> explain(String metadataFile) {
    TableFolder folder = new TableFolder(folderOf(metadataFile));
    FolderListing.forEach(context.service.callerStorage(), folder.path, folder::add);
    String name = context.names.table(table);
    FileRow row =
        folder.tableFiles.count() == 0
            ? FileRow.whole(
                FileRow.Outcome.KEEP,
                "it is purged already. Cloud Storage erases its soft-deleted files at the time that"
                    + " SHOW TABLES DROPPED FROM STORAGE gives as purge_after")
            : new FileRow(
                FileRow.Outcome.KEEP,
                FileKind.ABANDONED.label,
                folder.tableFiles,
                String.format(
                    "its metadata file is deleted or damaged. To delete what that names, run:"
                        + " UNDROP TABLE %1$s FROM STORAGE WITH ID %2$s; DROP TABLE %1$s PURGE",
                    name, Names.literal(id)));
    return List.of(row.valuesAfter(name, id));
  }

  private static String folderOf(String metadataFile) {
    return StoragePaths.parent(StoragePaths.parent(metadataFile));
  }
}
