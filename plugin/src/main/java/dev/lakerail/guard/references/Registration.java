package dev.lakerail.guard.references;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.RegistrationMarker;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.rules.Ownership;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Renames;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.MeteredService;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What has to happen around the registering of a table. A sweep marks its record and then looks for
 * live tables. This registers and then looks for a mark, so at least one of the two sees the other
 * and backs out.
 */
public final class Registration {
  private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

  private final GuardContext context;
  private final Trash trash;
  private final TrashListing listing;

  public Registration(GuardContext context) {
    this.context = context;
    this.trash = new Trash(context);
    this.listing = new TrashListing(context);
  }

  public Table register(TableIdentifier table, String metadataFile, Supplier<Table> register) {
    String folder = StoragePaths.parent(StoragePaths.parent(StoragePaths.normalize(metadataFile)));
    refuseIfBeingPurged(
        table, readNearby(table, folder), record -> record.metadataLocation().equals(metadataFile));
    Table registered = register.get();
    TableMetadata metadata = ((HasTableOperations) registered).operations().current();
    List<NamespaceState> namespaces;
    try {
      namespaces = readWidely(table, StoragePaths.folder(metadata.location()));
      refuseIfBeingPurged(table, namespaces, record -> record.uuid().equals(metadata.uuid()));
    } catch (RuntimeException e) {
      Parallel.evenIfCancelled(() -> context.service.dropIfStill(table, metadata.uuid()));
      throw e;
    }
    namespaces.forEach(state -> trash.cleanUpAfterRegister(state, metadata));
    leaveTrace(table, new LoadedTable(metadata, registered.io()), namespaces);
    return registered;
  }

  /** For a table that an UNDROP has brought back, given the namespace of its record. */
  public void afterUndrop(TableIdentifier table, LoadedTable loaded, NamespaceState known) {
    String folder = StoragePaths.folder(loaded.metadata().location());
    boolean isNear = known.folder != null && Ownership.isUnderAny(folder, List.of(known.folder));
    leaveTrace(table, loaded, isNear ? List.of(known) : readWidely(table, folder));
  }

  /** Notes the name of one of the catalog's own tables, and marks the folder of any other. */
  private void leaveTrace(
      TableIdentifier table, LoadedTable loaded, List<NamespaceState> namespaces) {
    TableFacts known = OwnerCheck.factsOf(context, table, null).withMetadata(loaded.metadata());
    TableFacts facts = OwnerCheck.locate(known, namespaces);
    if (facts.equals(known)) {
      rememberName(table, loaded.metadata(), namespaces);
    } else {
      markAsForeign(table, loaded, facts);
    }
  }

  private void rememberName(
      TableIdentifier table, TableMetadata metadata, List<NamespaceState> namespaces) {
    String namespace = Names.namespaceOf(table);
    try {
      NamespaceState state =
          namespaces.stream()
              .filter(one -> one.name.equals(namespace))
              .findAny()
              .orElseGet(() -> trash.read(namespace));
      Renames.remember(context, state, table, metadata);
    } catch (RuntimeException e) {
      LOG.warn(
          "After a purge, storage will list {} under the name of its folder, because its new name"
              + " can't be noted: {}.",
          context.names.table(table),
          Text.clause(e));
    }
  }

  private void markAsForeign(TableIdentifier table, LoadedTable loaded, TableFacts facts) {
    String name = context.names.table(table);
    Ownership.objection(facts)
        .ifPresent(
            why ->
                LOG.warn(
                    "{}",
                    ErrorCode.NOT_OWN_FOLDER.message(
                        "Registered %s, but this catalog will delete none of its files: %s.",
                        name, why)));
    String marker = RegistrationMarker.path(facts.folder, context.service.catalogId(), table);
    try {
      RegistrationMarker.write(
          loaded.io(), marker, "table " + table + " of " + context.service.warehouse());
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      LOG.warn(
          "The catalog that {} comes from may delete files that it reads, because the marker {}"
              + " can't be written: {}.",
          name,
          marker,
          Text.clause(e));
    }
  }

  private void refuseIfBeingPurged(
      TableIdentifier table, List<NamespaceState> namespaces, Predicate<TrashRecord> isOfTable) {
    Optional<TrashRecord> purge =
        namespaces.stream()
            .flatMap(state -> state.matching(isOfTable.and(TrashRecord::isBeingPurged)).stream())
            .findFirst();
    if (purge.isPresent()) {
      throw ErrorCode.UNDROP_PURGING.exception(
          "Cannot register %s: dropped table %s is being purged, or its purge was interrupted, so"
              + " files may be missing. The table is not registered. UNDROP TABLE %s FROM STORAGE"
              + " brings back the table and its files.",
          context.names.table(table),
          purge.get().nameIn(context.names),
          context.names.table(purge.get().table()));
    }
  }

  /** Reads every namespace, unless that would slow a job that registers many tables. */
  private List<NamespaceState> readWidely(TableIdentifier table, String folder) {
    try {
      List<String> all =
          context.metered.hasRoomFor(MeteredService.NAMESPACE_LISTING_COST)
              ? listing.list()
              : List.of();
      if (!all.isEmpty() && context.metered.hasRoomFor(all.size())) {
        List<NamespaceState> states = listing.readEach(all);
        if (listing.failures().isEmpty()) {
          return states;
        }
      }
    } catch (RuntimeException e) {
      LOG.debug("Cannot list the namespaces of {}.", context.names.catalog(), e);
    }
    return readNearby(table, folder);
  }

  /**
   * A record is nearly always in the table's new namespace, or in the one that its folder is named
   * after.
   */
  private List<NamespaceState> readNearby(TableIdentifier table, String folder) {
    Set<String> namespaces = new LinkedHashSet<>(List.of(Names.namespaceOf(table)));
    List<String> segments = Splitter.on('/').omitEmptyStrings().splitToList(folder);
    List<String> above =
        segments.subList(
            Math.min(segments.size(), Math.max(2, segments.size() - 3)),
            Math.min(segments.size(), Math.max(2, segments.size() - 1)));
    if (Collections.disjoint(namespaces, above)) {
      namespaces.addAll(above);
    }
    List<NamespaceState> states = new ArrayList<>();
    for (String namespace : namespaces) {
      try {
        states.add(trash.read(namespace));
      } catch (NoSuchNamespaceException
          | ForbiddenException
          | BadRequestException
          | IllegalArgumentException e) {
        LOG.debug("There is no namespace {} that the caller may read.", namespace, e);
      }
    }
    return states;
  }
}
