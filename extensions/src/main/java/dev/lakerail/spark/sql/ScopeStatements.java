package dev.lakerail.spark.sql;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.history.Job;
import dev.lakerail.names.Names;
import dev.lakerail.spark.sql.HistoryStatements.Clause;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The statements that show and undo what happened to many tables. */
final class ScopeStatements {
  private static final String COLUMNS =
      "name STRING, verdict STRING, " + HistoryStatements.UNDO_COLUMNS;

  private ScopeStatements() {}

  /** {@code DESCRIBE HISTORY IN scope SINCE 'timestamp' [LIMIT n]}. */
  static final class DescribeHistoryIn extends Statement {
    private final List<String> scope;
    private final String since;
    private final long limit;

    DescribeHistoryIn(List<String> scope, String since, long limit) {
      super("DESCRIBE HISTORY IN", true, "name STRING, " + HistoryStatements.HISTORY_COLUMNS);
      this.scope = scope;
      this.since = since;
      this.limit = limit;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.namespace(spark, scope);
      return target.catalog.guard().historyIn(target.namespace(), time(spark, since)).stream()
          .limit(limit)
          .collect(Collectors.toList());
    }
  }

  /** {@code REVERT APPLICATION 'id' [IN scope] [SINCE 'timestamp'] [SKIP REFUSED] [DRY RUN]}. */
  static final class RevertApplication extends Statement {
    private final String id;
    private final List<String> scope;
    private final @Nullable String since;
    private final boolean skipRefused;

    RevertApplication(String id, List<String> scope, @Nullable String since, Set<Clause> clauses) {
      super("REVERT APPLICATION", clauses.contains(Clause.DRY_RUN), COLUMNS);
      this.id = id;
      this.scope = scope;
      this.since = since;
      this.skipRefused = clauses.contains(Clause.SKIP_REFUSED);
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target =
          ResolvedName.namespace(
              spark, scope.isEmpty() ? List.of(spark.catalog().currentCatalog()) : scope);
      Job job = new Job(id, since == null ? null : time(spark, since));
      return changing(
          spark,
          target,
          changed ->
              target
                  .catalog
                  .guard()
                  .revertApplication(job, target.namespace(), skipRefused, readOnly, changed));
    }
  }

  /**
   * {@code RESTORE NAMESPACE namespace TO TIMESTAMP AS OF 'timestamp' [SKIP REFUSED] [DRY RUN]}.
   */
  static final class RestoreNamespace extends Statement {
    private final List<String> namespace;
    private final String timestamp;
    private final boolean skipRefused;

    RestoreNamespace(List<String> namespace, String timestamp, Set<Clause> clauses) {
      super("RESTORE NAMESPACE", clauses.contains(Clause.DRY_RUN), COLUMNS);
      this.namespace = namespace;
      this.timestamp = timestamp;
      this.skipRefused = clauses.contains(Clause.SKIP_REFUSED);
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.namespace(spark, namespace);
      Instant time = time(spark, timestamp);
      return changing(
          spark,
          target,
          changed ->
              target
                  .catalog
                  .guard()
                  .restoreNamespace(target.namespace(), time, skipRefused, readOnly, changed));
    }
  }

  /** Neither Iceberg's cache nor Spark's may go on showing a table as it was. */
  private static List<List<Object>> changing(
      SparkSession spark,
      ResolvedName scope,
      Function<Consumer<TableIdentifier>, List<List<Object>>> work) {
    Set<TableIdentifier> changed = ConcurrentHashMap.newKeySet();
    try {
      return work.apply(changed::add);
    } finally {
      for (TableIdentifier table : changed) {
        ResolvedName name =
            ResolvedName.table(
                spark, List.of(scope.catalog.name(), Names.namespaceOf(table), table.name()));
        scope.catalog.invalidateTable(name.identifier());
        name.uncache(spark);
      }
    }
  }

  private static Instant time(SparkSession spark, String text) {
    return HistoryStatements.parseTimestamp(spark, text)
        .orElseThrow(
            () ->
                ErrorCode.INVALID_STATEMENT.exception(
                    "Spark can't read %s as a timestamp. Nothing was changed. Write it as in"
                        + " '2026-03-01 02:55:00'.",
                    Names.literal(text)));
  }
}
