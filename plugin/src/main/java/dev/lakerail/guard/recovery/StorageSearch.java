package dev.lakerail.guard.recovery;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.DeletedFiles;
import dev.lakerail.guard.files.FileCheck;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Renames;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.storage.SoftDeletes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;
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
              table.lastFiles(context.service).stream()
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

  /** The metadata file that SHOW TABLES DROPPED FROM STORAGE lists under a name and an id. */
  public Optional<String> listedFile(NamespaceState namespace, String name, String id) {
    List<StoredTable> all = aroundId(namespace, name, id);
    for (StoredTable table : named(all, name)) {
      Optional<MetadataFile> file =
          table.withId(id).filter(one -> table.lastFiles(context.service).contains(one));
      if (file.isPresent()
          && FoldersInUse.scan(context, namespace.name)
              .ownerOf(namespace.name, table, all)
              .isEmpty()) {
        return Optional.of(file.get().path);
      }
    }
    return Optional.empty();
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

  /** The tables in the folders that a name is known to have had, newest first. */
  List<StoredTable> inOwnFolder(NamespaceState namespace, String name) {
    return under(
        namespace, folderOf(namespace) + name + "/", rename -> rename.table().name().equals(name));
  }

  /** Finds a table with a location of its own too, at the cost of listing the whole namespace. */
  List<StoredTable> anywhere(NamespaceState namespace) {
    return under(namespace, folderOf(namespace), rename -> true);
  }

  /** An id that is in a folder of the name spares the listing of the whole namespace. */
  List<StoredTable> aroundId(NamespaceState namespace, String name, String id) {
    List<StoredTable> own = inOwnFolder(namespace, name);
    return own.stream().anyMatch(table -> table.withId(id).isPresent()) ? own : anywhere(namespace);
  }

  static List<StoredTable> named(List<StoredTable> tables, String name) {
    return tables.stream().filter(table -> table.name.equals(name)).collect(Collectors.toList());
  }

  /** A sentence on why storage has no table of this name, and what can still be done. */
  String whyGone(NamespaceState namespace, String name) {
    String folder = folderOf(namespace) + name + "/";
    return new DeletedFiles(io, folder).whyGone(folder);
  }

  private List<StoredTable> under(
      NamespaceState namespace, String root, Predicate<TrashRecord> renames) {
    Set<String> prefixes = new LinkedHashSet<>(List.of(root));
    Renames.in(namespace).stream()
        .filter(renames)
        .map(TrashRecord::folder)
        .filter(folder -> !folder.startsWith(root))
        .forEach(prefixes::add);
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
    for (String prefix : prefixes) {
      storage.listLive(prefix, METADATA_GLOB, add);
      if (!storage.listDeleted(prefix, METADATA_GLOB, add)) {
        LOG.warn("The bucket of {} has soft delete off, so it shows no purged table.", prefix);
      }
    }
    Map<String, TrashRecord> renameByFolder = new HashMap<>();
    Renames.in(namespace).forEach(rename -> renameByFolder.put(rename.folder(), rename));
    return folders.entrySet().stream()
        .map(
            folder ->
                toTable(
                    namespace,
                    folder.getKey(),
                    folder.getValue().values(),
                    renameByFolder.get(folder.getKey())))
        .sorted(Comparator.comparing(table -> table.last().writtenAt, Comparator.reverseOrder()))
        .collect(Collectors.toList());
  }

  /** Metadata holds no name, so without a record or a rename the folder gives it. */
  private StoredTable toTable(
      NamespaceState namespace,
      String folder,
      Collection<List<StorageObject>> files,
      @Nullable TrashRecord rename) {
    List<TrashRecord> records = namespace.recordsOf(folder);
    TrashRecord record = records.isEmpty() ? null : Iterables.getLast(records);
    TrashRecord naming = record == null ? rename : record;
    return new StoredTable(
        naming == null
            ? new TableFolder(folder).tableName(folderOf(namespace))
            : naming.table().name(),
        folder,
        files.stream().map(MetadataFile::new).collect(Collectors.toList()),
        record,
        rename == null ? null : rename.droppedAt());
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
