package dev.lakerail.names;

import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog.TableBuilder;

/** Gives a new table Spark's name, since Iceberg's cache keeps the table that a create returns. */
final class RenamingTableBuilder implements TableBuilder {
  private final TableBuilder builder;
  private final UnaryOperator<Table> rename;

  RenamingTableBuilder(TableBuilder builder, UnaryOperator<Table> rename) {
    this.builder = builder;
    this.rename = rename;
  }

  @Override
  public TableBuilder withPartitionSpec(PartitionSpec spec) {
    builder.withPartitionSpec(spec);
    return this;
  }

  @Override
  public TableBuilder withSortOrder(SortOrder order) {
    builder.withSortOrder(order);
    return this;
  }

  @Override
  public TableBuilder withLocation(String location) {
    builder.withLocation(location);
    return this;
  }

  @Override
  public TableBuilder withProperties(Map<String, String> properties) {
    builder.withProperties(properties);
    return this;
  }

  @Override
  public TableBuilder withProperty(String key, String value) {
    builder.withProperty(key, value);
    return this;
  }

  @Override
  public Table create() {
    return rename.apply(builder.create());
  }

  @Override
  public Transaction createTransaction() {
    return builder.createTransaction();
  }

  @Override
  public Transaction replaceTransaction() {
    return builder.replaceTransaction();
  }

  @Override
  public Transaction createOrReplaceTransaction() {
    return builder.createOrReplaceTransaction();
  }
}
