package dev.lakerail.guard.restore;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.jspecify.annotations.Nullable;

/** Finds the one table in storage that an UNDROP … FROM STORAGE means, or refuses. Only reads. */
public final class UndropChoice {
  final NamespaceState namespace;
  final TableIdentifier table;
  final TableIdentifier as;
  final Candidate candidate;

  /** Whether the table is live under its new name already, as a recovery killed late leaves it. */
  final boolean registered;

  final List<String> notes = new ArrayList<>();

  private final Names names;
  private final FoldersInUse owners;
  private final @Nullable String id;

  /** The table that has the new name now. */
  private final @Nullable TableMetadata holder;

  public UndropChoice(
      Service service,
      Names names,
      FoldersInUse owners,
      TableIdentifier table,
      @Nullable String id,
      TableIdentifier as) {
    this.names = names;
    this.owners = owners;
    this.table = table;
    this.id = id;
    this.as = as;
    this.namespace = NamespaceState.read(service, table.namespace().level(0));
    this.holder = load(service, as);
    if (!as.equals(table)) {
      load(service, table);
    }
    this.candidate = choose(new StorageSearch(service.callerStorage(), names));
    this.registered = isHolder(candidate);
    if (!registered && (holder != null || Listings.has(service, as))) {
      throw new AlreadyExistsException(
          "%s",
          ErrorCode.UNDROP_REFUSED.message(
              "Cannot undrop %1$s from storage: table %2$s exists. Nothing was changed. Run %3$s AS"
                  + " a free name, or first DROP TABLE %2$s, which can be undone too.",
              names.table(table), names.table(as), statement(candidate)));
    }
    if (candidate.newerMetadata != null) {
      notes.add(Undrop.notAdopted(candidate.newerMetadata) + ".");
    }
  }

  private @Nullable TableMetadata load(Service service, TableIdentifier name) {
    TableMetadata metadata = service.tryLoad(name).map(LoadedTable::metadata).orElse(null);
    if (metadata != null) {
      owners.add(name, metadata);
    } else if (Listings.has(service, name)) {
      owners.addUnloadable(name);
    }
    return metadata;
  }

  private Candidate choose(StorageSearch search) {
    List<Candidate> all = search.inOwnFolder(namespace, table.name());
    if (meant(all).stream().allMatch(this::isHolder) || hasRecordOutside(all)) {
      all = search.anywhere(namespace, table.name());
    }
    // Only a table whose metadata file is in place can be live under some other name.
    if (meant(all).stream().anyMatch(one -> one.hasLiveMetadata() && !isHolder(one))) {
      owners.read(namespace.name);
      if (!owners.readOtherNamespaces()) {
        notes.add(
            "Other namespaces are too large to search now, or can't be read. If the table is live"
                + " in one of them, it has two names now, which AUDIT CATALOG reports.");
      }
    }
    List<Candidate> meant = meant(all);
    if (meant.isEmpty()) {
      throw notFound(all, search);
    }
    return Candidates.newest(meant)
        .orElseThrow(
            () ->
                ErrorCode.AMBIGUOUS_RECOVERY.exception(
                    "Cannot tell which is the newest %1$s in storage: %2$s. Nothing was changed."
                        + " Run UNDROP TABLE %1$s FROM STORAGE WITH ID and one of these ids.",
                    names.table(table), Candidates.list(meant)));
  }

  private boolean hasRecordOutside(List<Candidate> found) {
    return ParkedRecords.withTrash(namespace).stream()
        .filter(record -> record.table().equals(table))
        .anyMatch(record -> found.stream().noneMatch(one -> one.folder.equals(record.folder())));
  }

  private List<Candidate> meant(List<Candidate> all) {
    List<Candidate> free =
        all.stream()
            .filter(one -> id == null || one.hasId(id))
            .filter(one -> isHolder(one) || owners.ownerOf(namespace.name, one, all).isEmpty())
            .collect(Collectors.toList());
    return Candidates.meant(free, holder == null ? null : StoragePaths.folder(holder.location()));
  }

  private boolean isHolder(Candidate one) {
    return holder != null && one.metadataLocation.equals(holder.metadataFileLocation());
  }

  private RuntimeException notFound(List<Candidate> all, StorageSearch search) {
    String why =
        all.stream()
            .filter(one -> id == null || one.hasId(id))
            .flatMap(one -> owners.ownerOf(namespace.name, one, all).stream())
            .findFirst()
            .map(owner -> "The table in its folder " + owner + ".")
            .orElseGet(
                () ->
                    all.isEmpty()
                        ? search.whyGone(namespace, table.name())
                        : "It has these: "
                            + Candidates.list(all)
                            + "."
                            + (holder == null
                                ? ""
                                : " Table "
                                    + names.table(as)
                                    + " is live, so an earlier recovery may have finished."));
    return ErrorCode.NOT_IN_STORAGE.exception(
        "Storage has no dropped table %s%s. Nothing was changed. %s SHOW TABLES DROPPED FROM"
            + " STORAGE IN %s lists what can be recovered.",
        names.table(table),
        id == null ? "" : " with id " + Names.literal(id),
        why,
        names.namespace(namespace.name));
  }

  private String statement(Candidate one) {
    return "UNDROP TABLE "
        + names.table(table)
        + " FROM STORAGE WITH ID "
        + Names.literal(one.id());
  }
}
