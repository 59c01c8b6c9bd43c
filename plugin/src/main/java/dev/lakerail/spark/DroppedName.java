package dev.lakerail.spark;

import dev.lakerail.guard.Guard;
import dev.lakerail.guard.recovery.DroppedTable;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.jspecify.annotations.Nullable;

/** The name {@code ns.t.dropped} or {@code ns.t.dropped_ID}, which reads a table in the trash. */
final class DroppedName {
  private static final Pattern SUFFIX =
      Pattern.compile("dropped(?:_(.+))?", Pattern.CASE_INSENSITIVE);

  private final TableIdentifier table;
  private final @Nullable String id;

  private DroppedName(TableIdentifier table, @Nullable String id) {
    this.table = table;
    this.id = id;
  }

  /** The service's namespaces have one level, so no real table has such a name. */
  static Optional<DroppedName> parse(Identifier ident) {
    Matcher suffix = SUFFIX.matcher(ident.name());
    return ident.namespace().length == 2 && suffix.matches()
        ? Optional.of(new DroppedName(TableIdentifier.of(ident.namespace()), suffix.group(1)))
        : Optional.empty();
  }

  static void refuseChange(Identifier ident) {
    if (parse(ident).isPresent()) {
      throw DroppedTable.readOnly(ident.toString());
    }
  }

  SparkTable load(Guard guard) {
    return new ReadOnly(guard.droppedTable(table, id));
  }

  /** The table beneath refuses every write too. This refuses before Spark has started a job. */
  private static final class ReadOnly extends TableAdapter {
    ReadOnly(Table table) {
      super(table);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      throw DroppedTable.readOnly(name());
    }

    @Override
    public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
      throw DroppedTable.readOnly(name());
    }
  }
}
