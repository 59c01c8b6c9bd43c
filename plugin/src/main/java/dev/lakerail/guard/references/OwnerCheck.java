package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.RegistrationMarker;
import dev.lakerail.guard.rules.CatalogFacts;
import dev.lakerail.guard.rules.Ownership;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.service.ScanFailure;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the facts by which {@link Ownership} tells whose a table's folder is. For one statement.
 * Thread-safe.
 */
public final class OwnerCheck {
  /** No table has this property. Its removal is a commit that changes nothing. */
  private static final String PROBE = "lakerail.commit-probe";

  private final GuardContext context;
  private final TrashListing namespaces;

  public OwnerCheck(GuardContext context, TrashListing namespaces) {
    this.context = context;
    this.namespaces = namespaces;
  }

  /** The facts of a table of which nothing has been read but, if the caller may, its namespace. */
  public static TableFacts factsOf(
      GuardContext context, TableIdentifier table, @Nullable NamespaceState namespace) {
    return new CatalogFacts(
            context.names, context.service.warehouse(), context.service.isFederated())
        .table(table)
        .withNamespace(namespace == null ? null : namespace.properties);
  }

  /** Makes no request for a table that lies under its own namespace's location. */
  public TableFacts checkLocation(TableFacts table) {
    if (table.isUnderOwnNamespace()) {
      return table;
    }
    try {
      TableFacts located = locate(table, namespaces.all());
      return located.equals(table) || namespaces.failures().isEmpty()
          ? located
          : table.with(table.ownership.unknown(ScanFailure.describe(namespaces.failures())));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return table.with(
          table.ownership.unknown(
              "the catalog's namespaces can't be listed (" + Text.clause(e) + ")"));
    }
  }

  /** Returns the same facts if the table lies under one of these namespaces' locations. */
  public static TableFacts locate(TableFacts table, Collection<NamespaceState> namespaces) {
    List<String> folders =
        namespaces.stream()
            .flatMap(state -> Stream.ofNullable(state.folder))
            .collect(Collectors.toList());
    return Ownership.isUnderAny(table.folder, folders)
        ? table
        : table.with(table.ownership.outsideNamespaces());
  }

  public TableFacts checkMarkers(TableFacts table, FileIO io) {
    try {
      return table.with(
          table.ownership.markedBy(
              RegistrationMarker.otherCatalogs(io, table.folder, context.service.catalogId())));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return unlisted(table, Text.clause(e));
    }
  }

  public static TableFacts unlisted(TableFacts table, String cause) {
    return table.with(
        table.ownership.unknown(
            "its folder can't be listed to see whether another catalog uses it (" + cause + ")"));
  }

  /**
   * Under {@code bq://}, only a refused commit tells BigQuery's own tables from the rest. This one
   * is empty.
   */
  public TableFacts tryEmptyCommit(TableFacts table, String uuid) {
    return tryCommit(table, uuid, List.of());
  }

  /** The service might let an empty commit pass unexamined. This one writes a metadata file. */
  public TableFacts tryRealCommit(TableFacts table, String uuid) {
    return tryCommit(table, uuid, List.of(new MetadataUpdate.RemoveProperties(Set.of(PROBE))));
  }

  private TableFacts tryCommit(TableFacts table, String uuid, List<MetadataUpdate> updates) {
    try {
      if (context.service.warehouse().isBigQuery()) {
        context.service.commit(
            table.id, List.of(new UpdateRequirement.AssertTableUUID(uuid)), updates);
      }
      return table;
    } catch (BadRequestException | IllegalArgumentException | ForbiddenException e) {
      return table.with(table.ownership.refusingCommits());
    }
  }
}
