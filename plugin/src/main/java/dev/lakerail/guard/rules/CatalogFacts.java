package dev.lakerail.guard.rules;

import dev.lakerail.config.Warehouse;
import dev.lakerail.names.Names;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;

/** What the rules know of the catalog itself. Immutable. */
public final class CatalogFacts {
  final Names names;
  final Warehouse warehouse;
  final boolean federated;

  public CatalogFacts(Names names, Warehouse warehouse, boolean federated) {
    this.names = names;
    this.warehouse = warehouse;
    this.federated = federated;
  }

  /** A table of which nothing has been read yet. */
  public TableFacts table(TableIdentifier table) {
    return new TableFacts(this, table, null, "", Map.of(), 0, Ownership.UNREAD);
  }
}
