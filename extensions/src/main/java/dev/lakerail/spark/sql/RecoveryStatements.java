package dev.lakerail.spark.sql;

import dev.lakerail.guard.Guard;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** The statements that show and undo accidents. */
final class RecoveryStatements {
  private static final String RESTORE_COLUMNS =
      "name STRING, version BIGINT, records BIGINT, change STRING, undo STRING, note STRING";
  private static final String STORAGE_COLUMNS =
      "metadata_location STRING, files BIGINT, bytes BIGINT, note STRING";

  private RecoveryStatements() {}

  /** {@code DESCRIBE HISTORY table}. */
  static final class DescribeHistory extends Statement {
    private final List<String> table;

    DescribeHistory(List<String> table) {
      super(
          "DESCRIBE HISTORY",
          true,
          "timestamp TIMESTAMP, version BIGINT, operation STRING, records BIGINT, change STRING,"
              + " application_id STRING, statement STRING");
      this.table = table;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return guard(target).history(target.table());
    }
  }

  /**
   * {@code RESTORE TABLE table TO TIMESTAMP AS OF 'timestamp' [DRY RUN]}. The timestamp is
   * unchecked text, so that the error for a bad one can give the range that can be restored.
   */
  static final class RestoreToTimestamp extends Statement {
    private final List<String> table;
    private final String timestamp;
    private final boolean dryRun;

    RestoreToTimestamp(List<String> table, String timestamp, boolean dryRun) {
      super("RESTORE TABLE TO TIMESTAMP", dryRun, RESTORE_COLUMNS);
      this.table = table;
      this.timestamp = timestamp;
      this.dryRun = dryRun;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      Instant time =
          parseTimestamp(spark, timestamp)
              .orElseThrow(() -> guard(target).notATimestamp(target.table(), timestamp));
      return changing(
          spark, target, this, () -> guard(target).restoreToTime(target.table(), time, dryRun));
    }
  }

  /**
   * {@code RESTORE TABLE table TO VERSION AS OF version [DRY RUN]}. As in Iceberg's queries, a
   * version that is a number is a snapshot id, and any other is a tag or branch.
   */
  static final class RestoreToVersion extends Statement {
    private final List<String> table;
    private final String version;
    private final boolean dryRun;

    RestoreToVersion(List<String> table, String version, boolean dryRun) {
      super("RESTORE TABLE TO VERSION", dryRun, RESTORE_COLUMNS);
      this.table = table;
      this.version = version;
      this.dryRun = dryRun;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return changing(
          spark,
          target,
          this,
          () -> guard(target).restoreToVersion(target.table(), version, dryRun));
    }
  }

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
    private final boolean dryRun;

    UndropFromStorage(
        List<String> table, @Nullable String id, @Nullable List<String> newName, boolean dryRun) {
      super("UNDROP TABLE FROM STORAGE", dryRun, "name STRING, id STRING, " + STORAGE_COLUMNS);
      this.table = table;
      this.id = id;
      this.newName = newName;
      this.dryRun = dryRun;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      ResolvedName as = newName == null ? target : target.renamed(spark, newName);
      return changing(
          spark,
          as,
          this,
          () -> guard(target).undropFromStorage(target.table(), id, as.table(), dryRun));
    }
  }

  /** {@code RESTORE TABLE table FROM STORAGE [DRY RUN]}. */
  static final class RestoreFromStorage extends Statement {
    private final List<String> table;
    private final boolean dryRun;

    RestoreFromStorage(List<String> table, boolean dryRun) {
      super("RESTORE TABLE FROM STORAGE", dryRun, "name STRING, " + STORAGE_COLUMNS);
      this.table = table;
      this.dryRun = dryRun;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return changing(
          spark, target, this, () -> guard(target).restoreFromStorage(target.table(), dryRun));
    }
  }

  private static ResolvedName resolve(SparkSession spark, List<String> name) {
    ResolvedName table = ResolvedName.table(spark, name);
    table.refuseIfShadowed(spark, name);
    return table;
  }

  private static Guard guard(ResolvedName name) {
    return name.catalog.guard();
  }

  /** Neither Iceberg's cache nor Spark's may go on showing the table as it was. */
  private static List<List<Object>> changing(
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

  /** As {@code CAST(text AS TIMESTAMP)} reads it, in the session's time zone. */
  private static Optional<Instant> parseTimestamp(SparkSession spark, String text) {
    Option<Object> micros =
        DateTimeUtils.stringToTimestamp(
            UTF8String.fromString(text),
            DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone()));
    return micros.isEmpty()
        ? Optional.empty()
        : Optional.of(DateTimeUtils.microsToInstant((Long) micros.get()));
  }
}
