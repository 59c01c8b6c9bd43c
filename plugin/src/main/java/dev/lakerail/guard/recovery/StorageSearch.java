package dev.lakerail.guard.recovery;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.DeletedFiles;
import dev.lakerail.guard.files.FileCheck;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.storage.SoftDeletes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks through the folders of namespaces for tables, with the caller's own storage access. */
public final class StorageSearch {
  private static final Logger LOG = LoggerFactory.getLogger(StorageSearch.class);

  /** Matches plain and gzipped metadata files, in both of Iceberg's spellings. */
  private static final String METADATA_GLOB = "**/metadata/*metadata.json*";

  private final FileIO io;
  private final Names names;
  private final GuardContext context;

  public StorageSearch(GuardContext context) {
    this.io = context.service.callerStorage();
    this.names = context.names;
    this.context = context;
  }

  /** The rows of SHOW TABLES DROPPED FROM STORAGE, newest first within each namespace. */
  public List<List<Object>> rows(List<NamespaceState> namespaces) {
    boolean one = namespaces.size() == 1;
    // Storage is listed before the tables are loaded, so a new table is never taken for a lost one.
    Map<String, List<StoredTable>> found = new LinkedHashMap<>();
    namespaces.stream()
        .filter(namespace -> one || isSearchable(namespace))
        .forEach(namespace -> found.put(namespace.name, anywhere(namespace)));
    FoldersInUse owners = FoldersInUse.scan(context, one ? namespaces.get(0).name : null);
    List<List<Object>> rows = new ArrayList<>();
    found.forEach(
        (namespace, tables) -> {
          for (StoredTable table : tables) {
            if (owners.ownerOf(namespace, table, tables).isEmpty()) {
              table.lastFiles().stream()
                  .filter(file -> !table.isRestorableFromTrash(file))
                  .forEach(file -> rows.add(row(namespace, table, file)));
            }
          }
        });
    if (!owners.complete && !rows.isEmpty()) {
      LOG.warn(FoldersInUse.PARTIAL);
    }
    return rows;
  }

  private List<Object> row(String namespace, StoredTable table, MetadataFile file) {
    TrashRecord record = table.isRecorded(file) ? table.record : null;
    List<StorageObject> deleted = file.lastDeletion().map(List::of).orElse(List.of());
    if (file.isLive() && (!deleted.isEmpty() || table.isHalfPurged())) {
      // A purge or a recovery may have stopped half way. Only the whole folder tells.
      FileCheck live = new FileCheck(context, io, table.folder).run(List.of());
      deleted = new DeletedFiles(io, table.folder).notListedBy(live);
    }
    return Arrays.asList(
        names.table(TableIdentifier.of(namespace, table.name)),
        table.idOf(file),
        record == null ? file.deletedAt().orElse(null) : record.droppedAt(),
        record == null ? null : record.droppedBy(),
        deleted.isEmpty() && !table.isHalfPurged() ? "abandoned" : "purged",
        DeletedFiles.firstErasure(deleted).orElse(null),
        file.path);
  }

  /** The tables in the folder where the service puts those of this name, newest first. */
  List<StoredTable> inOwnFolder(NamespaceState namespace, String name) {
    return under(namespace, folderOf(namespace) + name + "/");
  }

  /** Finds a table with a location of its own too, at the cost of listing the whole namespace. */
  List<StoredTable> anywhere(NamespaceState namespace) {
    return under(namespace, folderOf(namespace));
  }

  static List<StoredTable> named(List<StoredTable> tables, String name) {
    return tables.stream().filter(table -> table.name.equals(name)).collect(Collectors.toList());
  }

  /** A sentence on why storage has no table of this name, and what can still be done. */
  String whyGone(NamespaceState namespace, String name) {
    String folder = folderOf(namespace) + name + "/";
    return new DeletedFiles(io, folder).whyGone(folder);
  }

  private List<StoredTable> under(NamespaceState namespace, String prefix) {
    Map<String, Map<String, List<StorageObject>>> folders = new TreeMap<>();
    Consumer<StorageObject> add =
        object -> {
          String path = SoftDeletes.path(object);
          String folder = StoragePaths.parent(StoragePaths.parent(path));
          if (StoragePaths.isMetadataFile(path) && !folder.equals(namespace.folder)) {
            folders
                .computeIfAbsent(folder, unused -> new HashMap<>())
                .computeIfAbsent(path, unused -> new ArrayList<>(1))
                .add(object);
          }
        };
    SoftDeletes storage = SoftDeletes.of(io);
    storage.listLive(prefix, METADATA_GLOB, add);
    if (!storage.listDeleted(prefix, METADATA_GLOB, add)) {
      LOG.warn("The bucket of {} has soft delete off, so it shows no purged table.", prefix);
    }
    return folders.entrySet().stream()
        .map(folder -> toTable(namespace, folder.getKey(), folder.getValue().values()))
        .sorted(Comparator.comparing(table -> table.last().writtenAt, Comparator.reverseOrder()))
        .collect(Collectors.toList());
  }

  /** Metadata holds no name, so without a record the folder gives it. */
  private StoredTable toTable(
      NamespaceState namespace, String folder, Collection<List<StorageObject>> files) {
    TrashRecord record = Iterables.getLast(namespace.recordsOf(folder), null);
    return new StoredTable(
        record == null
            ? new TableFolder(folder).tableName(folderOf(namespace))
            : record.table().name(),
        folder,
        files.stream().map(MetadataFile::new).collect(Collectors.toList()),
        record);
  }

  private static boolean isSearchable(NamespaceState namespace) {
    return namespace.folder != null && SoftDeletes.isInCloudStorage(namespace.folder);
  }

  private String folderOf(NamespaceState namespace) {
    if (!isSearchable(namespace)) {
      throw ErrorCode.RECOVERY_UNSUPPORTED.exception(
          "Cannot look for the tables of %s in storage: the namespace has no gs:// location."
              + " Nothing was changed.",
          names.namespace(namespace.name));
    }
    return Objects.requireNonNull(namespace.folder);
  }
}
