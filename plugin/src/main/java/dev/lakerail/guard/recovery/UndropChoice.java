package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** Finds the one metadata file that an UNDROP … FROM STORAGE means, or refuses. Only reads. */
final class UndropChoice {
  /** What a recovery is to register. */
  static final class Chosen {
    final StoredTable stored;
    final String folder;
    final String metadataLocation;
    final String id;

    /**
     * Whether the table is live under its new name already, as a recovery killed late leaves it.
     */
    final boolean registered;

    private Chosen(StoredTable table, MetadataFile file, boolean registered) {
      this.stored = table;
      this.folder = table.folder;
      this.metadataLocation = file.path;
      this.id = table.idOf(file);
      this.registered = registered;
    }
  }

  private static final int MOST_RIVALS_SHOWN = 5;

  final TableIdentifier table;
  final @Nullable String id;
  final TableIdentifier as;
  final List<String> notes = new ArrayList<>();

  private final GuardContext context;
  private final Service service;
  private final Names names;
  private final StorageSearch search;
  private final Map<TableIdentifier, Boolean> unloadable = new HashMap<>();

  /** Null until a table has to be looked for in the catalog. */
  private @Nullable FoldersInUse owners;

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
    List<StoredTable> all =
        id == null ? search.anywhere(namespace) : search.aroundId(namespace, table.name(), id);
    List<StoredTable> meant = meant(askedFor(namespace, all, heldFolder), heldFolder);
    StoredTable stored = StoredTable.newest(meant).orElseThrow(() -> ambiguous(meant, ""));
    Optional<MetadataFile> held =
        holder == null ? Optional.empty() : stored.file(holder.metadataFileLocation());
    if (id == null && held.isEmpty() && context.settings.registersUnderAnyName) {
      refuseIfAnotherMayHaveHadTheName(namespace, stored, all);
    }
    MetadataFile file =
        id == null ? held.orElseGet(() -> lastFile(stored)) : stored.withId(id).orElseThrow();
    boolean registered = held.equals(Optional.of(file));
    if (!registered && (holder != null || Listings.has(service, as))) {
      // The id of a record would be lost if the drop that makes room pushed the record out.
      String drop =
          names.table(table)
              + " FROM STORAGE WITH ID "
              + Names.literal(MetadataFile.idOf(file.path));
      throw Undrop.nameIsTaken(context, as, drop, drop, as.equals(table));
    }
    if (!registered && stored.isRecorded(file) && !stored.files.get(0).equals(file)) {
      notes.add(Undrop.notAdopted(stored.files.get(0).path) + ".");
    }
    return new Chosen(stored, file, registered);
  }

  /**
   * The tables that the statement names, but for those in use under a name other than the new one.
   * An id finds its table under any name, and a renamed table is still found under its first.
   */
  private List<StoredTable> askedFor(
      NamespaceState namespace, List<StoredTable> all, @Nullable String heldFolder) {
    List<StoredTable> named = StorageSearch.named(all, table.name());
    // The table under the new name may be one that this statement has renamed in an earlier run.
    Predicate<StoredTable> byFirstName =
        one ->
            (named.isEmpty() || one.folder.equals(heldFolder))
                && StoragePaths.isUnderOwnName(one.folder, namespace.folder, table);
    List<StoredTable> asked =
        filter(
            all, id == null ? byFirstName.or(named::contains) : one -> one.withId(id).isPresent());
    if (asked.isEmpty()) {
      throw notFound(namespace, whyNone(namespace, named, heldFolder));
    }
    List<StoredTable> free =
        filter(
            asked, one -> one.folder.equals(heldFolder) || ownerOf(namespace, one, all).isEmpty());
    if (free.isEmpty()) {
      throw notFound(
          namespace,
          "The table in its folder " + ownerOf(namespace, asked.get(0), all).orElseThrow() + ".");
    }
    return free;
  }

  /**
   * A table with no metadata file in place can only be listed under its name, which spares the
   * scan.
   */
  private Optional<String> ownerOf(
      NamespaceState namespace, StoredTable stored, List<StoredTable> all) {
    if (owners == null) {
      TableIdentifier name = TableIdentifier.of(namespace.name, stored.name);
      if (stored.files.stream().noneMatch(MetadataFile::isLive)
          && !unloadable.computeIfAbsent(name, this::isUnloadable)) {
        return Optional.empty();
      }
      owners = FoldersInUse.scan(context, namespace.name);
      if (!owners.complete) {
        notes.add(FoldersInUse.PARTIAL);
      }
    }
    return owners.ownerOf(namespace.name, stored, all);
  }

  private boolean isUnloadable(TableIdentifier name) {
    return Listings.has(service, name) && service.tryLoad(name).isEmpty();
  }

  /**
   * A rename by another client leaves no trace. So a lost table that was written after the chosen
   * one's end may have been renamed in its place. One that only ended later looks just like one of
   * several tables that were purged in a row, and is only noted.
   */
  private void refuseIfAnotherMayHaveHadTheName(
      NamespaceState namespace, StoredTable chosen, List<StoredTable> all) {
    List<StoredTable> later =
        filter(
            all,
            one ->
                !one.name.equals(table.name())
                    && !one.hasKnownName()
                    && one.end().isAfter(chosen.end()));
    List<StoredTable> rivals =
        filter(later, one -> one.follows(chosen) && ownerOf(namespace, one, all).isEmpty());
    if (!rivals.isEmpty()) {
      throw ambiguous(
          Lists.newArrayList(
              Iterables.concat(List.of(chosen), Iterables.limit(rivals, MOST_RIVALS_SHOWN))),
          "The first had that name. The others were written after it, and may have been renamed to"
              + " it. ");
    }
    later.removeIf(one -> one.follows(chosen));
    if (!later.isEmpty()) {
      notes.add(
          String.format(
              "Other tables were purged after this one: %s. If another client had renamed one of"
                  + " them to %s, give its id.",
              Text.some(
                  Lists.transform(
                      later,
                      one ->
                          names.drop(
                              TableIdentifier.of(namespace.name, one.name), one.idOf(one.last())))),
              names.table(table)));
    }
  }

  private static List<StoredTable> filter(List<StoredTable> tables, Predicate<StoredTable> test) {
    return tables.stream().filter(test).collect(Collectors.toCollection(ArrayList::new));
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
    List<MetadataFile> last = stored.lastFiles(service);
    if (last.isEmpty()) {
      throw ErrorCode.NOT_IN_STORAGE.exception(
          "Cannot undrop %s from storage: the metadata file that its trash record names is gone for"
              + " good. Nothing was changed. %s",
          names.table(table), stored.wayToSurvivor(service, names.table(table), ""));
    } else if (last.size() > 1) {
      throw ambiguous(
          List.of(stored),
          "A failed commit, a register at an older file or a second catalog has left more than one"
              + " last file. ");
    }
    return last.get(0);
  }

  private RuntimeException ambiguous(List<StoredTable> tables, String why) {
    return ErrorCode.AMBIGUOUS_RECOVERY.exception(
        "Cannot tell which is the newest %1$s in storage: %2$s. %3$sNothing was changed. Run UNDROP"
            + " TABLE %1$s FROM STORAGE WITH ID and one of these ids.",
        names.table(table), StoredTable.describe(tables, service), why);
  }

  private String whyNone(
      NamespaceState namespace, List<StoredTable> named, @Nullable String heldFolder) {
    if (named.isEmpty()) {
      return search.whyGone(namespace, table.name());
    }
    return "It has these: "
        + StoredTable.describe(named, service)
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
