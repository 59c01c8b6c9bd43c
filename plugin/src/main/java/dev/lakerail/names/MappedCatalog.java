package dev.lakerail.names;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.Warehouse;
import dev.lakerail.service.ForwardingCatalog;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.MetadataTableUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;

/**
 * The catalog under Spark's names. The service has one level of namespaces and gives no reliable
 * answer about a second, so such questions are answered here.
 *
 * <p>Not a {@link ForwardingCatalog}: the interfaces' default methods must come back through the
 * mapped ones.
 */
public final class MappedCatalog implements Catalog, SupportsNamespaces, ViewCatalog, Closeable {
  private final ForwardingCatalog service;
  private final NamespaceMap map;
  private final BigQueryNames bigQuery;

  private MappedCatalog(ForwardingCatalog service, Warehouse warehouse, NamespaceMap map) {
    this.service = service;
    this.map = map;
    this.bigQuery = new BigQueryNames(warehouse);
  }

  /** The result also has namespaces and views, and closes {@code service} when it is closed. */
  public static Catalog wrap(ForwardingCatalog service, Warehouse warehouse, NamespaceMap map) {
    return new MappedCatalog(service, warehouse, map);
  }

  @Override
  public String name() {
    return service.name();
  }

  @Override
  public void initialize(String name, Map<String, String> properties) {
    throw new UnsupportedOperationException("This catalog is open already");
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    return under(namespace, service.listTables(existing(namespace)));
  }

  @Override
  public Table loadTable(TableIdentifier identifier) {
    if (!isNested(identifier.namespace())) {
      return named(identifier, service.loadTable(map.toService(identifier)));
    }
    MetadataTableType type = MetadataTableType.from(identifier.name());
    if (type == null || identifier.namespace().length() > 2) {
      throw new NoSuchTableException("Table does not exist: %s", identifier);
    }
    Table base = loadTable(TableIdentifier.of(identifier.namespace().levels()));
    return MetadataTableUtils.createMetadataTableInstance(base, type);
  }

  @Override
  public boolean tableExists(TableIdentifier identifier) {
    return !isNested(identifier.namespace()) && service.tableExists(map.toService(identifier));
  }

  @Override
  public TableBuilder buildTable(TableIdentifier identifier, Schema schema) {
    TableIdentifier target = creatable(identifier);
    // Iceberg's cache keeps the table that a create returns, so that one needs Spark's name too.
    return new ForwardingTableBuilder(
        service.buildTable(target, schema),
        table -> named(identifier, table),
        failure ->
            bigQuery.explainCreate(
                target, name() + ".`" + identifier.namespace() + "`", failure, service));
  }

  @Override
  public Table registerTable(TableIdentifier identifier, String metadataLocation) {
    return named(identifier, service.registerTable(creatable(identifier), metadataLocation));
  }

  /** Overrides a method that Iceberg's {@code Catalog} gained after 1.10. */
  public Table registerTable(
      TableIdentifier identifier, String metadataLocation, boolean overwrite) {
    return named(
        identifier, service.registerTable(creatable(identifier), metadataLocation, overwrite));
  }

  @Override
  public boolean dropTable(TableIdentifier identifier, boolean purge) {
    return !isNested(identifier.namespace()) && service.dropTable(map.toService(identifier), purge);
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    service.renameTable(map.toService(from), map.toService(to));
  }

  @Override
  public void invalidateTable(TableIdentifier identifier) {
    service.invalidateTable(map.toService(identifier));
  }

  @Override
  public void createNamespace(Namespace namespace, Map<String, String> properties) {
    Namespace target = creatable(namespace);
    service.createNamespace(target, bigQuery.forCreate(target.toString(), properties));
  }

  @Override
  public List<Namespace> listNamespaces(Namespace parent) {
    if (!parent.isEmpty()) {
      return List.of();
    }
    return service.listNamespaces().stream()
        .filter(namespace -> !map.hides(namespace))
        .map(map::toSpark)
        .collect(Collectors.toList());
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
    Namespace target = existing(namespace);
    return bigQuery.withName(target.toString(), service.loadNamespaceMetadata(target));
  }

  @Override
  public boolean namespaceExists(Namespace namespace) {
    return !isNested(namespace) && service.namespaceExists(map.toService(namespace));
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    return !isNested(namespace) && service.dropNamespace(map.toService(namespace));
  }

  @Override
  public boolean setProperties(Namespace namespace, Map<String, String> properties) {
    Namespace target = existing(namespace);
    return service.setProperties(target, bigQuery.withoutName(target.toString(), properties));
  }

  @Override
  public boolean removeProperties(Namespace namespace, Set<String> keys) {
    return service.removeProperties(existing(namespace), keys);
  }

  @Override
  public List<TableIdentifier> listViews(Namespace namespace) {
    return under(namespace, service.listViews(existing(namespace)));
  }

  @Override
  public View loadView(TableIdentifier identifier) {
    if (isNested(identifier.namespace())) {
      throw new NoSuchViewException("View does not exist: %s", identifier);
    }
    return service.loadView(map.toService(identifier));
  }

  @Override
  public boolean viewExists(TableIdentifier identifier) {
    return !isNested(identifier.namespace()) && service.viewExists(map.toService(identifier));
  }

  @Override
  public ViewBuilder buildView(TableIdentifier identifier) {
    return service.buildView(creatable(identifier));
  }

  /** Overrides a method that Iceberg's {@code ViewCatalog} gained after 1.10. */
  public View registerView(TableIdentifier identifier, String metadataLocation) {
    return service.registerView(creatable(identifier), metadataLocation);
  }

  @Override
  public boolean dropView(TableIdentifier identifier) {
    return !isNested(identifier.namespace()) && service.dropView(map.toService(identifier));
  }

  @Override
  public void renameView(TableIdentifier from, TableIdentifier to) {
    service.renameView(map.toService(from), map.toService(to));
  }

  @Override
  public void invalidateView(TableIdentifier identifier) {
    service.invalidateView(map.toService(identifier));
  }

  @Override
  public void close() throws IOException {
    service.close();
  }

  /**
   * The table under Spark's name, which {@code SHOW CREATE TABLE} and query plans print. A new
   * table on the same operations, since Iceberg tests a table's class and so takes no wrapper.
   */
  private Table named(TableIdentifier identifier, Table table) {
    if (table.getClass() != BaseTable.class || map.toService(identifier).equals(identifier)) {
      return table;
    }
    BaseTable base = (BaseTable) table;
    return new BaseTable(base.operations(), name() + "." + identifier, base.reporter());
  }

  private static boolean isNested(Namespace namespace) {
    return namespace.length() > 1;
  }

  /** The service's name for a namespace that is to be read or changed. */
  private Namespace existing(Namespace namespace) {
    if (isNested(namespace)) {
      throw new NoSuchNamespaceException("Namespace does not exist: %s", namespace);
    }
    return map.toService(namespace);
  }

  /** The service's name for a namespace that is to be created, or created in. */
  private Namespace creatable(Namespace namespace) {
    if (isNested(namespace)) {
      throw new BadRequestException(
          "%s",
          ErrorCode.NESTED_NAMESPACE.explain(
              "Cannot use the namespace "
                  + namespace
                  + ": the service's namespaces have one level.",
              "Use one name, such as "
                  + String.join("_", namespace.levels())
                  + ". If "
                  + namespace.level(0)
                  + " is meant as a catalog, configure spark.sql.catalog."
                  + namespace.level(0)
                  + "."));
    }
    return map.toService(namespace);
  }

  private TableIdentifier creatable(TableIdentifier identifier) {
    return TableIdentifier.of(creatable(identifier.namespace()), identifier.name());
  }

  private static List<TableIdentifier> under(Namespace namespace, List<TableIdentifier> listed) {
    return listed.stream()
        .map(identifier -> TableIdentifier.of(namespace, identifier.name()))
        .collect(Collectors.toList());
  }
}
