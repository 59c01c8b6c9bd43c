package dev.lakerail.spark.sql;

import dev.lakerail.guard.Guard;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The statements that bring files and tables back from storage. */
final class RecoveryStatements {
  private static final String STORAGE_COLUMNS =
      "metadata_location STRING, files BIGINT, bytes BIGINT, note STRING";

  private RecoveryStatements() {}

  /** {@code SHOW TABLES DROPPED FROM STORAGE [IN namespace] [LIKE 'pattern']}. */
  static final class ShowDroppedFromStorage extends Statement {
    private final List<String> namespace;
    private final @Nullable String pattern;

    ShowDroppedFromStorage(List<String> namespace, @Nullable String pattern) {
      super("SHOW TABLES DROPPED FROM STORAGE", true, DropStatements.DROPPED_COLUMNS);
      this.namespace = namespace;
      this.pattern = pattern;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName scope = ResolvedName.namespace(spark, namespace);
      return TablePattern.filter(guard(scope).droppedFromStorage(scope.namespace()), pattern);
    }
  }

  /** {@code UNDROP TABLE table FROM STORAGE [WITH ID 'id'] [AS table] [DRY RUN]}. */
  static final class UndropFromStorage extends Statement {
    private final List<String> table;
    private final @Nullable String id;
    private final @Nullable List<String> newName;

    UndropFromStorage(
        List<String> table, @Nullable String id, @Nullable List<String> newName, boolean dryRun) {
      super("UNDROP TABLE FROM STORAGE", dryRun, "name STRING, id STRING, " + STORAGE_COLUMNS);
      this.table = table;
      this.id = id;
      this.newName = newName;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      ResolvedName as = newName == null ? target : target.renamed(spark, newName);
      return changing(
          spark,
          as,
          this,
          () -> guard(target).undropFromStorage(target.table(), id, as.table(), readOnly));
    }
  }

  /** {@code RESTORE TABLE table FROM STORAGE [SKIP MISSING] [DRY RUN]}. */
  static final class RestoreFromStorage extends Statement {
    private final List<String> table;
    private final boolean skipMissing;

    RestoreFromStorage(List<String> table, boolean skipMissing, boolean dryRun) {
      super("RESTORE TABLE FROM STORAGE", dryRun, "name STRING, " + STORAGE_COLUMNS);
      this.skipMissing = skipMissing;
      this.table = table;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return changing(
          spark,
          target,
          this,
          () -> guard(target).restoreFromStorage(target.table(), skipMissing, readOnly));
    }
  }

  static ResolvedName resolve(SparkSession spark, List<String> name) {
    ResolvedName table = ResolvedName.table(spark, name);
    table.refuseIfShadowed(spark, name);
    return table;
  }

  private static Guard guard(ResolvedName name) {
    return name.catalog.guard();
  }

  /** Neither Iceberg's cache nor Spark's may go on showing the table as it was. */
  static List<List<Object>> changing(
      SparkSession spark, ResolvedName table, Statement statement, Supplier<List<Object>> work) {
    try {
      return List.of(work.get());
    } finally {
      if (!statement.readOnly) {
        table.catalog.invalidateTable(table.identifier());
        table.uncache(spark);
      }
    }
  }
}
