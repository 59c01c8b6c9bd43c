package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.RegistrationMarker;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.Ownership;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.service.ScanFailure;
import dev.lakerail.service.Service;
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

/**
 * Gathers the facts by which {@link Ownership} tells whose a table's folder is. For one statement.
 * Thread-safe.
 */
public final class OwnerCheck {
  /** No table has this property. Its removal is a commit that changes nothing. */
  private static final String PROBE = "lakerail.commit-probe";

  private final Service service;
  private final TrashListing namespaces;

  public OwnerCheck(Service service, TrashListing namespaces) {
    this.service = service;
    this.namespaces = namespaces;
  }

  /** Makes no request for a table that lies under its own namespace's location. */
  public Facts addNamespaces(Facts facts) {
    String own = facts.namespaceFolder();
    if (own != null && Ownership.isUnderAny(facts.folder(), List.of(own))) {
      return facts.namespaceFolders(List.of(own));
    }
    try {
      List<String> folders =
          namespaces.all().stream()
              .flatMap(state -> Stream.ofNullable(state.folder))
              .collect(Collectors.toList());
      return namespaces.failures().isEmpty() || Ownership.isUnderAny(facts.folder(), folders)
          ? facts.namespaceFolders(folders)
          : facts.whyOwnerUnknown(ScanFailure.describe(namespaces.failures()));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return facts.whyOwnerUnknown(
          "the catalog's namespaces can't be listed (" + Text.clause(e) + ")");
    }
  }

  public Facts addMarkers(Facts facts, FileIO io) {
    try {
      return facts.otherCatalogs(
          RegistrationMarker.otherCatalogs(io, facts.folder(), service.catalogId()));
    } catch (RuntimeException e) {
      return unlisted(facts, e);
    }
  }

  public static Facts unlisted(Facts facts, RuntimeException failure) {
    Parallel.checkCancelled();
    return facts.whyOwnerUnknown(
        "its folder can't be listed to see whether another catalog uses it ("
            + Text.clause(failure)
            + ")");
  }

  /**
   * Under {@code bq://}, only a refused commit tells BigQuery's own tables from the rest. This one
   * is empty.
   */
  public boolean refusesEmptyCommit(TableIdentifier table, String uuid) {
    return refuses(table, uuid, List.of());
  }

  /** The service might let an empty commit pass unexamined. This one writes a metadata file. */
  public boolean refusesRealCommit(TableIdentifier table, String uuid) {
    return refuses(table, uuid, List.of(new MetadataUpdate.RemoveProperties(Set.of(PROBE))));
  }

  private boolean refuses(TableIdentifier table, String uuid, List<MetadataUpdate> updates) {
    try {
      if (service.warehouse().isBigQuery()) {
        service.commit(table, List.of(new UpdateRequirement.AssertTableUUID(uuid)), updates);
      }
      return false;
    } catch (BadRequestException | IllegalArgumentException | ForbiddenException e) {
      return true;
    }
  }
}
