package dev.lakerail.spark.sql;

import dev.lakerail.guard.rules.PurgeOption;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.jspecify.annotations.Nullable;

/** The statements about drops and the trash. Each finds its catalog, and calls the guard. */
final class DropStatements {
  static final String FILE_COLUMNS =
      "verdict STRING, kind STRING, count BIGINT, bytes BIGINT, reason STRING, example STRING";
  static final String DROPPED_COLUMNS =
      "name STRING, id STRING, dropped_at TIMESTAMP, dropped_by STRING, state STRING, purge_after"
          + " TIMESTAMP, metadata_location STRING";
  static final String UNDROP_COLUMNS =
      "name STRING, id STRING, metadata_location STRING, note STRING";
  private static final String SWEEP_COLUMNS = "name STRING, id STRING, " + FILE_COLUMNS;

  private DropStatements() {}

  /**
   * {@code DROP TABLE [IF EXISTS] table PURGE [KEEP SHARED] [DRY RUN]}. It has at least one option.
   */
  static final class Purge extends Statement {
    private final List<String> table;
    private final Set<PurgeOption> options;
    private final boolean ifExists;

    Purge(List<String> table, Set<PurgeOption> options, boolean ifExists) {
      super("DROP TABLE PURGE", options.contains(PurgeOption.DRY_RUN), FILE_COLUMNS);
      this.table = table;
      this.options = options;
      this.ifExists = ifExists;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      target.refuseIfShadowed(spark, table);
      List<List<Object>> rows = target.catalog.purge(target.identifier(), options);
      if (rows.isEmpty() && !ifExists) {
        return ExceptionUtils.rethrow(new NoSuchTableException(target.identifier()));
      }
      if (!readOnly) {
        target.uncache(spark);
      }
      return rows;
    }
  }

  /** {@code SHOW TABLES DROPPED [IN namespace] [LIKE 'pattern']}. */
  static final class ShowDropped extends Statement {
    private final List<String> namespace;
    private final @Nullable String pattern;

    ShowDropped(List<String> namespace, @Nullable String pattern) {
      super("SHOW TABLES DROPPED", true, DROPPED_COLUMNS);
      this.namespace = namespace;
      this.pattern = pattern;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName scope = ResolvedName.namespace(spark, namespace);
      return TablePattern.filter(scope.catalog.guard().dropped(scope.namespace()), pattern);
    }
  }

  /** {@code UNDROP TABLE table [WITH ID 'id'] [AS table]}. */
  static final class Undrop extends Statement {
    private final List<String> table;
    private final @Nullable String id;
    private final @Nullable List<String> newName;

    Undrop(List<String> table, @Nullable String id, @Nullable List<String> newName) {
      super("UNDROP TABLE", false, UNDROP_COLUMNS);
      this.table = table;
      this.id = id;
      this.newName = newName;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      ResolvedName as = newName == null ? target : target.renamed(spark, newName);
      try {
        return List.of(target.catalog.guard().undrop(target.table(), id, as.table()));
      } finally {
        target.catalog.invalidateTable(as.identifier());
      }
    }
  }

  /** {@code PURGE DROPPED TABLES [IN namespace] [OLDER THAN '30d'] [DRY RUN]}. */
  static final class Sweep extends Statement {
    private final List<String> namespace;
    private final @Nullable Duration olderThan;
    private final Set<PurgeOption> options;

    Sweep(List<String> namespace, @Nullable Duration olderThan, Set<PurgeOption> options) {
      super("PURGE DROPPED TABLES", options.contains(PurgeOption.DRY_RUN), SWEEP_COLUMNS);
      this.namespace = namespace;
      this.olderThan = olderThan;
      this.options = options;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName scope = ResolvedName.namespace(spark, namespace);
      return scope.catalog.guard().sweep(scope.namespace(), olderThan, options);
    }
  }

  /** {@code PURGE DROPPED TABLE table [WITH ID 'id'] [KEEP SHARED] [DRY RUN]}. */
  static final class PurgeDropped extends Statement {
    private final List<String> table;
    private final @Nullable String id;
    private final Set<PurgeOption> options;

    PurgeDropped(List<String> table, @Nullable String id, Set<PurgeOption> options) {
      super("PURGE DROPPED TABLE", options.contains(PurgeOption.DRY_RUN), SWEEP_COLUMNS);
      this.table = table;
      this.id = id;
      this.options = options;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      return target.catalog.guard().purgeDropped(target.table(), id, options);
    }
  }
}
