package dev.lakerail.service;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.common.DynMethods;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;

/**
 * Passes every call to another catalog, which must have namespaces and views as well.
 *
 * <p>Tables are created and replaced through {@link #buildTable}, as the interface does by default.
 * The other default methods are forwarded, so overriding one form of a method leaves its other
 * forms as they were: a subclass that guards {@code dropTable} must override both.
 */
public abstract class ForwardingCatalog
    implements Catalog, SupportsNamespaces, ViewCatalog, Closeable {
  private final Catalog delegate;

  protected ForwardingCatalog(Catalog delegate) {
    this.delegate = delegate;
  }

  protected final Catalog delegate() {
    return delegate;
  }

  private SupportsNamespaces namespaces() {
    return (SupportsNamespaces) delegate;
  }

  private ViewCatalog views() {
    return (ViewCatalog) delegate;
  }

  @Override
  public String name() {
    return delegate.name();
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    return delegate.listTables(namespace);
  }

  @Override
  public boolean tableExists(TableIdentifier identifier) {
    return delegate.tableExists(identifier);
  }

  @Override
  public boolean dropTable(TableIdentifier identifier) {
    return delegate.dropTable(identifier);
  }

  @Override
  public boolean dropTable(TableIdentifier identifier, boolean purge) {
    return delegate.dropTable(identifier, purge);
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    delegate.renameTable(from, to);
  }

  @Override
  public Table loadTable(TableIdentifier identifier) {
    return delegate.loadTable(identifier);
  }

  @Override
  public void invalidateTable(TableIdentifier identifier) {
    delegate.invalidateTable(identifier);
  }

  @Override
  public Table registerTable(TableIdentifier identifier, String metadataLocation) {
    return delegate.registerTable(identifier, metadataLocation);
  }

  @Override
  public TableBuilder buildTable(TableIdentifier identifier, Schema schema) {
    return delegate.buildTable(identifier, schema);
  }

  @Override
  public void initialize(String name, Map<String, String> properties) {
    delegate.initialize(name, properties);
  }

  @Override
  public void createNamespace(Namespace namespace) {
    namespaces().createNamespace(namespace);
  }

  @Override
  public void createNamespace(Namespace namespace, Map<String, String> properties) {
    namespaces().createNamespace(namespace, properties);
  }

  @Override
  public List<Namespace> listNamespaces() {
    return namespaces().listNamespaces();
  }

  @Override
  public List<Namespace> listNamespaces(Namespace namespace) {
    return namespaces().listNamespaces(namespace);
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
    return namespaces().loadNamespaceMetadata(namespace);
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    return namespaces().dropNamespace(namespace);
  }

  @Override
  public boolean setProperties(Namespace namespace, Map<String, String> properties) {
    return namespaces().setProperties(namespace, properties);
  }

  @Override
  public boolean removeProperties(Namespace namespace, Set<String> keys) {
    return namespaces().removeProperties(namespace, keys);
  }

  @Override
  public boolean namespaceExists(Namespace namespace) {
    return namespaces().namespaceExists(namespace);
  }

  @Override
  public List<TableIdentifier> listViews(Namespace namespace) {
    return views().listViews(namespace);
  }

  @Override
  public View loadView(TableIdentifier identifier) {
    return views().loadView(identifier);
  }

  @Override
  public boolean viewExists(TableIdentifier identifier) {
    return views().viewExists(identifier);
  }

  @Override
  public ViewBuilder buildView(TableIdentifier identifier) {
    return views().buildView(identifier);
  }

  @Override
  public boolean dropView(TableIdentifier identifier) {
    return views().dropView(identifier);
  }

  @Override
  public void renameView(TableIdentifier from, TableIdentifier to) {
    views().renameView(from, to);
  }

  @Override
  public void invalidateView(TableIdentifier identifier) {
    views().invalidateView(identifier);
  }

  /** Overrides a method that Iceberg's {@code Catalog} gained after 1.10. */
  public Table registerTable(
      TableIdentifier identifier, String metadataLocation, boolean overwrite) {
    return callNewer(
        "registerTable",
        new Class<?>[] {TableIdentifier.class, String.class, boolean.class},
        identifier,
        metadataLocation,
        overwrite);
  }

  /** Overrides a method that Iceberg's {@code ViewCatalog} gained after 1.10. */
  public View registerView(TableIdentifier identifier, String metadataLocation) {
    return callNewer(
        "registerView",
        new Class<?>[] {TableIdentifier.class, String.class},
        identifier,
        metadataLocation);
  }

  @SuppressWarnings("TypeParameterUnusedInFormals")
  private <T> T callNewer(String name, Class<?>[] types, Object... arguments) {
    try {
      return DynMethods.builder(name)
          .impl(delegate.getClass(), types)
          .buildChecked(delegate)
          .invoke(arguments);
    } catch (NoSuchMethodException e) {
      throw new UnsupportedOperationException("This form of " + name + " needs a newer Iceberg", e);
    }
  }

  @Override
  public void close() throws IOException {
    if (delegate instanceof Closeable) {
      ((Closeable) delegate).close();
    }
  }
}
