package dev.lakerail.guard;

import dev.lakerail.config.Warehouse;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Page;
import dev.lakerail.service.Service;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The service in memory. Tests act as other clients by changing its fields, which makes no call.
 */
public final class FakeService implements Service {
  public final Map<String, Map<String, String>> namespaces;
  public final Map<TableIdentifier, TableMetadata> tables;

  /** The namespaces whose listings say that they may be incomplete. */
  public final Set<String> unreachable = ConcurrentHashMap.newKeySet();

  /** How many properties a namespace takes. */
  public volatile int mostProperties = Integer.MAX_VALUE;

  public volatile String warehouse = "bl://projects/p/catalogs/lake";

  private final String key = UUID.randomUUID().toString();
  private final Calls calls;
  private final MemoryFileIO storage;
  private final MemoryFileIO watchedStorage;

  /** Shares the tables and namespaces of {@code same}, if that is given. */
  FakeService(Calls calls, MemoryFileIO storage, @Nullable FakeService same) {
    this.namespaces = same == null ? new ConcurrentSkipListMap<>() : same.namespaces;
    this.tables = same == null ? new ConcurrentHashMap<>() : same.tables;
    this.calls = calls;
    this.storage = storage;
    this.watchedStorage = storage.watchedBy(calls);
  }

  @Override
  public String key() {
    return key;
  }

  @Override
  public String principal() {
    return "etl@example.com";
  }

  @Override
  public Warehouse warehouse() {
    return Warehouse.parse(warehouse);
  }

  @Override
  public String catalogId() {
    return warehouse;
  }

  @Override
  public Page namespaces(@Nullable String pageToken) {
    return calls.make(
        "list namespaces", () -> new Page(List.copyOf(namespaces.keySet()), List.of(), null));
  }

  @Override
  public Page tables(String namespace, @Nullable String pageToken) {
    return calls.make(
        "list " + namespace,
        () -> {
          properties(namespace);
          List<String> names =
              tables.keySet().stream()
                  .filter(table -> Names.namespaceOf(table).equals(namespace))
                  .map(TableIdentifier::name)
                  .collect(Collectors.toList());
          return new Page(
              names, unreachable.contains(namespace) ? List.of("us-east1") : List.of(), null);
        });
  }

  @Override
  public Map<String, String> namespaceProperties(String namespace) {
    return calls.make("read " + namespace, () -> Map.copyOf(properties(namespace)));
  }

  @Override
  public void updateNamespace(String namespace, Map<String, String> updates, Set<String> removals) {
    calls.make(
        "update " + namespace,
        () -> {
          Map<String, String> changed = new ConcurrentHashMap<>(properties(namespace));
          changed.keySet().removeAll(removals);
          changed.putAll(updates);
          if (changed.size() > mostProperties) {
            throw new BadRequestException("too many properties");
          }
          return namespaces.put(namespace, changed);
        });
  }

  @Override
  public LoadedTable load(TableIdentifier table) {
    return calls.make("load " + table, () -> new LoadedTable(metadata(table), watchedStorage));
  }

  @Override
  public TableMetadata commit(
      TableIdentifier table, List<UpdateRequirement> requirements, List<MetadataUpdate> updates) {
    return calls.make(
        "commit " + table,
        () -> {
          TableMetadata base = metadata(table);
          requirements.forEach(requirement -> requirement.validate(base));
          TableMetadata.Builder next = TableMetadata.buildFrom(base);
          updates.forEach(update -> update.applyTo(next));
          return updates.isEmpty() ? base : store(table, next.build());
        });
  }

  @Override
  public boolean mayUpdateTables(List<String> level) {
    return calls.make("permissions " + level, () -> true);
  }

  @Override
  public boolean isFederated() {
    return false;
  }

  @Override
  public boolean drop(TableIdentifier table) {
    return calls.make("drop " + table, () -> tables.remove(table) != null);
  }

  @Override
  public LoadedTable register(TableIdentifier table, String metadataLocation) {
    return calls.make(
        "register " + table,
        () -> {
          if (tables.putIfAbsent(table, TableMetadataParser.read(storage, metadataLocation))
              != null) {
            throw new AlreadyExistsException("Table exists: %s", table);
          }
          return new LoadedTable(metadata(table), watchedStorage);
        });
  }

  @Override
  public FileIO freshStorage(TableIdentifier table) {
    return calls.make("token " + table, () -> watchedStorage);
  }

  @Override
  public FileIO callerStorage() {
    return watchedStorage;
  }

  /** Writes the table's next metadata file, and makes it current. */
  TableMetadata store(TableIdentifier table, TableMetadata next) {
    TableMetadata base = tables.get(table);
    long version = base == null ? 0 : StoragePaths.metadataVersion(base.metadataFileLocation()) + 1;
    String file = next.location() + "/metadata/" + version + "-" + table.name() + ".metadata.json";
    String json = TableMetadataParser.toJson(next);
    storage.put(file, json.getBytes(StandardCharsets.UTF_8));
    tables.put(table, TableMetadataParser.fromJson(file, json));
    return tables.get(table);
  }

  /** A table whose metadata file is missing is listed, but not found. */
  private TableMetadata metadata(TableIdentifier table) {
    TableMetadata metadata = tables.get(table);
    if (metadata == null || !storage.newInputFile(metadata.metadataFileLocation()).exists()) {
      throw new NoSuchTableException("No such table: %s", table);
    }
    return metadata;
  }

  private Map<String, String> properties(String namespace) {
    Map<String, String> properties = namespaces.get(namespace);
    if (properties == null) {
      throw new NoSuchNamespaceException("No such namespace: %s", namespace);
    }
    return properties;
  }
}
