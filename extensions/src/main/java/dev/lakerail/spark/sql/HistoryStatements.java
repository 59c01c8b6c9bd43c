package dev.lakerail.spark.sql;

import static dev.lakerail.spark.sql.RecoveryStatements.changing;
import static dev.lakerail.spark.sql.RecoveryStatements.resolve;

import dev.lakerail.guard.Guard;
import dev.lakerail.guard.history.RestorePoint;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** The statements that show a table's commits, and undo them. */
final class HistoryStatements {
  static final String HISTORY_COLUMNS =
      "timestamp TIMESTAMP, version BIGINT, operation STRING, records BIGINT, change STRING,"
          + " application_id STRING, statement STRING";
  static final String UNDO_COLUMNS =
      "version BIGINT, records BIGINT, change STRING, undo STRING, note STRING";

  /** The words that can follow what a statement undoes. */
  enum Clause {
    SCHEMA_ONLY,
    FROM_STORAGE,
    SKIP_REFUSED,
    DRY_RUN
  }

  private HistoryStatements() {}

  /** {@code DESCRIBE HISTORY table [LIMIT n]}. */
  static final class DescribeHistory extends Statement {
    private final List<String> table;
    private final long limit;

    DescribeHistory(List<String> table, long limit) {
      super("DESCRIBE HISTORY", true, HISTORY_COLUMNS);
      this.table = table;
      this.limit = limit;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return target.catalog.guard().history(target.table()).stream()
          .limit(limit)
          .collect(Collectors.toList());
    }
  }

  /** {@code RESTORE TABLE table TO … [SCHEMA ONLY] [FROM STORAGE] [DRY RUN]}. */
  private abstract static class Restore extends Statement {
    private final List<String> table;
    private final Set<Clause> clauses;

    Restore(String title, List<String> table, Set<Clause> clauses) {
      super(title, clauses.contains(Clause.DRY_RUN), "name STRING, " + UNDO_COLUMNS);
      this.table = table;
      this.clauses = clauses;
    }

    abstract RestorePoint point(SparkSession spark, ResolvedName target);

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      RestorePoint typed = point(spark, target);
      RestorePoint point = clauses.contains(Clause.SCHEMA_ONLY) ? typed.schemaOnly() : typed;
      Guard guard = target.catalog.guard();
      return changing(
          spark,
          target,
          this,
          () ->
              clauses.contains(Clause.FROM_STORAGE)
                  ? guard.restoreExpired(target.table(), point, readOnly)
                  : guard.restore(target.table(), point, readOnly));
    }
  }

  /**
   * {@code TO TIMESTAMP AS OF 'timestamp'}. The timestamp is unchecked text, so that the error for
   * a bad one can give the range that can be restored.
   */
  static final class RestoreToTimestamp extends Restore {
    private final String timestamp;

    RestoreToTimestamp(List<String> table, String timestamp, Set<Clause> clauses) {
      super("RESTORE TABLE TO TIMESTAMP", table, clauses);
      this.timestamp = timestamp;
    }

    @Override
    RestorePoint point(SparkSession spark, ResolvedName target) {
      return parseTimestamp(spark, timestamp)
          .map(RestorePoint::time)
          .orElseThrow(() -> target.catalog.guard().notATimestamp(target.table(), timestamp));
    }
  }

  /** {@code TO VERSION AS OF version}. */
  static final class RestoreToVersion extends Restore {
    private final String version;

    RestoreToVersion(List<String> table, String version, Set<Clause> clauses) {
      super("RESTORE TABLE TO VERSION", table, clauses);
      this.version = version;
    }

    @Override
    RestorePoint point(SparkSession spark, ResolvedName target) {
      return RestorePoint.version(version);
    }
  }

  /** {@code REVERT TABLE table VERSION snapshot_id [DRY RUN]}. */
  static final class RevertTable extends Statement {
    private final List<String> table;
    private final long version;

    RevertTable(List<String> table, long version, boolean dryRun) {
      super("REVERT TABLE", dryRun, "name STRING, " + UNDO_COLUMNS);
      this.table = table;
      this.version = version;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = resolve(spark, table);
      return changing(
          spark,
          target,
          this,
          () -> target.catalog.guard().revert(target.table(), version, readOnly));
    }
  }

  /** As {@code CAST(text AS TIMESTAMP)} reads it, in the session's time zone. */
  static Optional<Instant> parseTimestamp(SparkSession spark, String text) {
    Option<Object> micros =
        DateTimeUtils.stringToTimestamp(
            UTF8String.fromString(text),
            DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone()));
    return micros.isEmpty()
        ? Optional.empty()
        : Optional.of(DateTimeUtils.microsToInstant((Long) micros.get()));
  }
}
