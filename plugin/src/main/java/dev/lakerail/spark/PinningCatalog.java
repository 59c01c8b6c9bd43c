package dev.lakerail.spark;

import dev.lakerail.names.ForwardingTableBuilder;
import dev.lakerail.service.ForwardingCatalog;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * Ties each table that Spark loads to its UUID, with {@link PinnedOperations}. It lies directly
 * under Iceberg's table cache, which gets its tables only from these two methods.
 */
final class PinningCatalog extends ForwardingCatalog {
  private final SparkContext spark;
  private final String sparkName;
  private final Consumer<TableIdentifier> uncache;

  PinningCatalog(
      Catalog delegate, String sparkName, Consumer<TableIdentifier> uncache, SparkContext spark) {
    super(delegate);
    this.spark = spark;
    this.sparkName = sparkName;
    this.uncache = uncache;
  }

  @Override
  public Table loadTable(TableIdentifier identifier) {
    return pin(identifier, super.loadTable(identifier));
  }

  @Override
  public TableBuilder buildTable(TableIdentifier identifier, Schema schema) {
    return new ForwardingTableBuilder(
        super.buildTable(identifier, schema), table -> pin(identifier, table), failure -> failure);
  }

  /** The result is a plain {@code BaseTable}, because Iceberg tests a table's class. */
  private Table pin(TableIdentifier identifier, Table table) {
    if (table.getClass() != BaseTable.class) {
      return table;
    }
    BaseTable base = (BaseTable) table;
    String name =
        Spark3Util.quotedFullIdentifier(
            sparkName, Identifier.of(identifier.namespace().levels(), identifier.name()));
    TableOperations pinned =
        new PinnedOperations(
            base.operations(),
            name,
            () -> ((HasTableOperations) delegate().loadTable(identifier)).operations().current(),
            () -> uncache.accept(identifier),
            new StreamReaders(name, spark));
    return new BaseTable(pinned, base.name(), base.reporter());
  }
}
