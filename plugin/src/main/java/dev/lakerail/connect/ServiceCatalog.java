package dev.lakerail.connect;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.rest.Transport;
import dev.lakerail.service.ForwardingCatalog;
import dev.lakerail.service.Listings;
import dev.lakerail.service.Page;
import dev.lakerail.service.Service;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.view.ViewBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Iceberg's REST catalog, adjusted to the service: a missing endpoint is explained, and a listing
 * is complete or fails.
 */
final class ServiceCatalog extends ForwardingCatalog {
  private final Service service;
  private final Transport transport;
  private final List<Endpoint> endpoints;

  ServiceCatalog(
      RESTCatalog delegate, Service service, Transport transport, List<Endpoint> endpoints) {
    super(delegate);
    this.service = service;
    this.transport = transport;
    this.endpoints = endpoints;
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    if (namespace.length() != 1 || lacks(Endpoint.V1_LIST_TABLES)) {
      return super.listTables(namespace);
    }
    return listAll(
        "the tables of " + namespace,
        token -> service.tables(namespace.level(0), token),
        name -> TableIdentifier.of(namespace, name));
  }

  @Override
  public List<Namespace> listNamespaces() {
    return listNamespaces(Namespace.empty());
  }

  @Override
  public List<Namespace> listNamespaces(Namespace parent) {
    return parent.isEmpty() && !lacks(Endpoint.V1_LIST_NAMESPACES)
        ? listAll("the namespaces", service::namespaces, Namespace::of)
        : super.listNamespaces(parent);
  }

  /**
   * Iceberg's client ignores {@code unreachable}, and dbt would rebuild a table that a list lacks.
   */
  private static <T> List<T> listAll(
      String what, Function<@Nullable String, Page> pages, Function<String, T> item) {
    List<T> items = new ArrayList<>();
    List<String> unreachable = Listings.forEach(pages, name -> items.add(item.apply(name)));
    if (!unreachable.isEmpty()) {
      throw new ServiceUnavailableException(
          "%s",
          ErrorCode.LISTING_INCOMPLETE.explain(
              "Cannot list "
                  + what
                  + ": the list would be incomplete, because the service could not reach "
                  + Text.some(unreachable)
                  + ".",
              "Try again later."));
    }
    return items;
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    if (lacks(Endpoint.V1_RENAME_TABLE)) {
      throw new UnsupportedOperationException(
          ErrorCode.RENAME_UNSUPPORTED.explain(
              "Cannot rename "
                  + from
                  + " to "
                  + to
                  + ": the service has no rename. Nothing was changed.",
              "Copy the rows with CREATE OR REPLACE TABLE new_name AS SELECT * FROM old_name,"
                  + " adding the table's PARTITIONED BY and TBLPROPERTIES, and then drop the old"
                  + " table. In a bl:// catalog, someone who may register tables"
                  + " (roles/biglake.admin) can keep its history instead, with DROP TABLE old_name"
                  + " and UNDROP TABLE old_name AS new_name. Anyone else can drop the table, but"
                  + " not bring it back."));
    }
    super.renameTable(from, to);
  }

  @Override
  public ViewBuilder buildView(TableIdentifier identifier) {
    requireViews(Endpoint.V1_CREATE_VIEW, "create", identifier);
    return super.buildView(identifier);
  }

  @Override
  public boolean dropView(TableIdentifier identifier) {
    if (lacks(Endpoint.V1_LOAD_VIEW)) {
      // There are no views, so DROP VIEW IF EXISTS has nothing to do.
      return false;
    }
    requireViews(Endpoint.V1_DELETE_VIEW, "drop", identifier);
    return super.dropView(identifier);
  }

  @Override
  public void renameView(TableIdentifier from, TableIdentifier to) {
    requireViews(Endpoint.V1_RENAME_VIEW, "rename", from);
    super.renameView(from, to);
  }

  private void requireViews(Endpoint endpoint, String verb, TableIdentifier view) {
    if (lacks(endpoint)) {
      throw new UnsupportedOperationException(
          ErrorCode.VIEWS_UNSUPPORTED.explain(
              "Cannot "
                  + verb
                  + " view "
                  + view
                  + ": the service doesn't offer that for this catalog.",
              "Use CREATE TEMPORARY VIEW, or keep the view in another catalog."));
    }
  }

  /** A service that lists no endpoints at all leaves the matter to Iceberg's defaults. */
  private boolean lacks(Endpoint endpoint) {
    return !endpoints.isEmpty() && !endpoints.contains(endpoint);
  }

  @Override
  public void close() throws IOException {
    try (transport) {
      super.close();
    }
  }
}
