package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The table that one request is about, as the catalog on which Iceberg's {@link CatalogHandlers}
 * work. Its commit holds the service's documented table rules; their status is assumed.
 */
final class OneTable extends BaseMetastoreCatalog implements TableOperations {
  private final Emulator emulator;
  private final EmulatedCatalog catalog;
  private final Request request;
  private final Consumer<String> checkWritable;
  private final CatalogState.@Nullable Entry entry;
  private @Nullable TableMetadata current;

  /** For a table that exists, the caller holds its entry's monitor. */
  OneTable(
      Emulator emulator,
      EmulatedCatalog catalog,
      Request request,
      CatalogState.@Nullable Entry entry,
      Consumer<String> checkWritable) {
    this.emulator = emulator;
    this.catalog = catalog;
    this.request = request;
    this.entry = entry;
    this.checkWritable = checkWritable;
    this.current =
        entry == null
            ? null
            : MetadataFiles.read(emulator.storage(), entry.metadataLocation, catalog.behavior());
  }

  @Override
  public @Nullable TableMetadata current() {
    return current;
  }

  @Override
  public @Nullable TableMetadata refresh() {
    return current;
  }

  @Override
  public void commit(@Nullable TableMetadata base, TableMetadata metadata) {
    checkRules(metadata, catalog.behavior());
    checkLocation(base, metadata.location());
    checkWritable.accept(metadata.location());
    TableMetadata stamped = stamp(metadata);
    if (entry != null && catalog.behavior().limitsTableUpdates) {
      spendUpdate(entry, stamped);
    }
    String file = write(stamped);
    if (entry == null) {
      catalog
          .state()
          .add(request.namespace(), request.table(), new CatalogState.Entry(metadata, file));
    } else {
      entry.metadataLocation = file;
    }
    current = MetadataFiles.read(emulator.storage(), file, catalog.behavior());
    if (base != null) {
      deleteFilesThatLeftTheLog(base, stamped);
    }
  }

  /** Seen live: a commit has the service's time, and only the snapshot log keeps the writer's. */
  private TableMetadata stamp(TableMetadata metadata) {
    try {
      Thread.sleep(catalog.behavior().commitDelay.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    ObjectNode json = (ObjectNode) Wire.tree(TableMetadataParser.toJson(metadata).getBytes(UTF_8));
    json.put("last-updated-ms", Math.max(System.currentTimeMillis(), metadata.lastUpdatedMillis()));
    if (catalog.behavior().backdatesCommits) {
      long now = emulator.clock().millis();
      json.put("last-updated-ms", now);
      json.findParents("timestamp-ms")
          .forEach(
              dated ->
                  ((ObjectNode) dated)
                      .put("timestamp-ms", Math.min(now, dated.get("timestamp-ms").asLong())));
    }
    return TableMetadataParser.fromJson(json);
  }

  private void spendUpdate(CatalogState.Entry table, TableMetadata metadata) {
    try {
      table.spendUpdate(emulator.clock().millis(), catalog.behavior().tableUpdateLimitStatus);
    } catch (ApiError refusal) {
      if (catalog.behavior().limitedCommitLeavesFile) {
        write(metadata);
      }
      throw refusal;
    }
  }

  private String write(TableMetadata metadata) {
    String previous = entry == null ? "" : entry.metadataLocation;
    return MetadataFiles.write(emulator.storage(), metadata, previous, catalog.behavior());
  }

  /** Inferred from Trino's tests against the service. Iceberg's REST client deletes none. */
  private void deleteFilesThatLeftTheLog(TableMetadata base, TableMetadata next) {
    if (next.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false)) {
      base.previousFiles().stream()
          .filter(logged -> !next.previousFiles().contains(logged))
          .forEach(logged -> emulator.storage().delete(logged.file()));
    }
  }

  static void checkRules(TableMetadata metadata, Behavior behavior) {
    int status = behavior.tableRuleStatus;
    if (metadata.formatVersion() != 2 && metadata.formatVersion() != 3) {
      throw ApiError.google(
          status,
          "Unsupported format version "
              + metadata.formatVersion()
              + ": only 2 and 3 are supported.");
    }
    if (!metadata
        .property(TableProperties.DEFAULT_FILE_FORMAT, "parquet")
        .equalsIgnoreCase("parquet")) {
      throw ApiError.google(status, "Only Parquet data files are supported.");
    }
    Map.of(
            TableProperties.WRITE_DATA_LOCATION,
            "/data",
            TableProperties.WRITE_METADATA_LOCATION,
            "/metadata")
        .forEach(
            (key, folder) -> {
              String usual = metadata.location() + folder;
              if (!LocationUtil.stripTrailingSlash(metadata.property(key, usual)).equals(usual)) {
                throw ApiError.google(
                    status, "The table property " + key + " must keep its default value.");
              }
            });
  }

  static void checkInNamespace(String location, CatalogState.Space namespace) {
    if (!location.startsWith(namespace.location() + "/")) {
      throw ApiError.google(
          400,
          "Invalid table location: "
              + location
              + " is not under the namespace's location "
              + namespace.location());
    }
  }

  private void checkLocation(@Nullable TableMetadata base, String location) {
    if (base == null) {
      checkInNamespace(location, catalog.state().namespace(request.namespace()));
    } else if (!base.location().equals(location)) {
      throw ApiError.google(400, "Table location is immutable.");
    }
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier identifier) {
    return this;
  }

  @Override
  protected boolean isValidMetadataIdentifier(TableIdentifier identifier) {
    return false;
  }

  /** Only a placeholder, for the commit that ends a staged create and sets the real one. */
  @Override
  protected String defaultWarehouseLocation(TableIdentifier identifier) {
    return catalog.defaultLocation();
  }

  @Override
  public FileIO io() {
    throw unused();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    throw unused();
  }

  @Override
  public LocationProvider locationProvider() {
    throw unused();
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    throw unused();
  }

  @Override
  public boolean dropTable(TableIdentifier identifier, boolean purge) {
    throw unused();
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    throw unused();
  }

  private static UnsupportedOperationException unused() {
    return new UnsupportedOperationException("Not needed to create or commit to one table");
  }
}
