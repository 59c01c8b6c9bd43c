package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.jspecify.annotations.Nullable;

/** Finds the one metadata file that an UNDROP … FROM STORAGE means, or refuses. Only reads. */
final class UndropChoice {
  /** What a recovery is to register. */
  static final class Chosen {
    final String folder;
    final String metadataLocation;
    final String id;

    /**
     * Whether the table is live under its new name already, as a recovery killed late leaves it.
     */
    final boolean registered;

    private Chosen(StoredTable table, MetadataFile file, boolean registered) {
      this.folder = table.folder;
      this.metadataLocation = file.path;
      this.id = table.idOf(file);
      this.registered = registered;
    }
  }

  final TableIdentifier table;
  final @Nullable String id;
  final TableIdentifier as;
  final List<String> notes = new ArrayList<>();

  private final GuardContext context;
  private final Service service;
  private final Names names;
  private final StorageSearch search;

  UndropChoice(
      GuardContext context, TableIdentifier table, @Nullable String id, TableIdentifier as) {
    this.service = context.service;
    this.names = context.names;
    this.context = context;
    this.search = new StorageSearch(context);
    this.table = table;
    this.id = id;
    this.as = as;
  }

  Chosen choose(NamespaceState namespace) {
    TableMetadata holder = service.tryLoad(as).map(LoadedTable::metadata).orElse(null);
    String heldFolder = holder == null ? null : StoragePaths.folder(holder.location());
    List<StoredTable> all = list(namespace);
    List<StoredTable> meant = meant(free(namespace, all, heldFolder), heldFolder);
    StoredTable stored = StoredTable.newest(meant).orElseThrow(() -> ambiguous(meant));
    Optional<MetadataFile> held =
        holder == null ? Optional.empty() : stored.file(holder.metadataFileLocation());
    MetadataFile file =
        id == null ? held.orElseGet(() -> lastFile(stored)) : stored.withId(id).orElseThrow();
    boolean registered = held.equals(Optional.of(file));
    if (!registered && (holder != null || Listings.has(service, as))) {
      String statement =
          "UNDROP TABLE "
              + names.table(table)
              + " FROM STORAGE WITH ID "
              + Names.literal(stored.idOf(file));
      throw new AlreadyExistsException(
          "%s",
          ErrorCode.UNDROP_REFUSED.message(
              "Cannot undrop %1$s from storage: table %2$s exists. Nothing was changed. Run %3$s AS"
                  + " a free name, or first DROP TABLE %2$s, which can be undone too.",
              names.table(table), names.table(as), statement));
    }
    if (!registered && stored.isRecorded(file) && !stored.files.get(0).equals(file)) {
      notes.add(Undrop.notAdopted(stored.files.get(0).path) + ".");
    }
    return new Chosen(stored, file, registered);
  }

  /** An id that is in the table's own folder spares the listing of the whole namespace. */
  private List<StoredTable> list(NamespaceState namespace) {
    List<StoredTable> own = id == null ? List.of() : search.inOwnFolder(namespace, table.name());
    return own.stream().anyMatch(this::isAskedFor) ? own : search.anywhere(namespace);
  }

  private boolean isAskedFor(StoredTable stored) {
    return stored.name.equals(table.name()) && (id == null || stored.withId(id).isPresent());
  }

  /**
   * The tables that the statement names, but for those in use under a name other than the new one.
   */
  private List<StoredTable> free(
      NamespaceState namespace, List<StoredTable> all, @Nullable String heldFolder) {
    List<StoredTable> asked = all.stream().filter(this::isAskedFor).collect(Collectors.toList());
    if (asked.isEmpty()) {
      throw notFound(
          namespace, whyNone(namespace, StorageSearch.named(all, table.name()), heldFolder));
    }
    List<StoredTable> others =
        asked.stream().filter(one -> !one.folder.equals(heldFolder)).collect(Collectors.toList());
    // Only a table with a metadata file in place can be live under some other name.
    if (others.isEmpty()
        || (others.stream().allMatch(one -> one.files.stream().noneMatch(MetadataFile::isLive))
            && (heldFolder != null ? as.equals(table) : !Listings.has(service, table)))) {
      return asked;
    }
    FoldersInUse owners = FoldersInUse.scan(context, namespace.name);
    if (!owners.complete) {
      notes.add(FoldersInUse.PARTIAL);
    }
    asked.removeIf(
        one -> others.contains(one) && owners.ownerOf(namespace.name, one, all).isPresent());
    if (asked.isEmpty()) {
      throw notFound(
          namespace,
          "The table in its folder "
              + owners.ownerOf(namespace.name, others.get(0), all).orElseThrow()
              + ".");
    }
    return asked;
  }

  /**
   * A table that is live under the wanted name, or whole in the trash, counts only if a recovery
   * brought it there, or if there is no other. So a repeated statement chooses the same table
   * again, while a name that was purged and then used again still leads to the purged table.
   */
  private static List<StoredTable> meant(List<StoredTable> tables, @Nullable String heldFolder) {
    List<StoredTable> lost =
        tables.stream()
            .filter(
                one ->
                    one.last().deletedAt().isPresent()
                        || one.isHalfPurged()
                        || !(one.isRestorableFromTrash(one.last())
                            || one.folder.equals(heldFolder)))
            .collect(Collectors.toList());
    return lost.isEmpty() ? tables : lost;
  }

  private MetadataFile lastFile(StoredTable stored) {
    List<MetadataFile> last = stored.lastFiles();
    if (last.isEmpty()) {
      throw ErrorCode.NOT_IN_STORAGE.exception(
          "Cannot undrop %s from storage: the metadata file that its trash record names is gone for"
              + " good. Nothing was changed.",
          names.table(table));
    } else if (last.size() > 1) {
      throw ambiguous(List.of(stored));
    }
    return last.get(0);
  }

  private RuntimeException ambiguous(List<StoredTable> tables) {
    return ErrorCode.AMBIGUOUS_RECOVERY.exception(
        "Cannot tell which is the newest %1$s in storage: %2$s. Nothing was changed. Run UNDROP"
            + " TABLE %1$s FROM STORAGE WITH ID and one of these ids.",
        names.table(table), StoredTable.describe(tables));
  }

  private String whyNone(
      NamespaceState namespace, List<StoredTable> named, @Nullable String heldFolder) {
    if (named.isEmpty()) {
      return search.whyGone(namespace, table.name());
    }
    return "It has these: "
        + StoredTable.describe(named)
        + (heldFolder == null
            ? "."
            : ". Table " + names.table(as) + " is live, so an earlier recovery may have finished.");
  }

  private RuntimeException notFound(NamespaceState namespace, String why) {
    return ErrorCode.NOT_IN_STORAGE.exception(
        "Storage has no dropped table %s%s. Nothing was changed. %s SHOW TABLES DROPPED FROM"
            + " STORAGE IN %s lists what can be recovered.",
        names.table(table),
        id == null ? "" : " with id " + Names.literal(id),
        why,
        names.namespace(namespace.name));
  }
}
