package dev.lakerail.spark.sql;

import dev.lakerail.guard.rules.PurgeOption;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.jspecify.annotations.Nullable;

/** The two forms of VACUUM. */
final class VacuumStatements {
  private static final String COLUMNS = "name STRING, " + DropStatements.FILE_COLUMNS;

  private VacuumStatements() {}

  /** {@code VACUUM CATALOG name [IN namespace] [RETAIN '30d'] [DRY RUN]}. */
  static final class VacuumCatalog extends Statement {
    private final String catalog;
    private final List<String> namespace;
    private final @Nullable Duration retain;

    VacuumCatalog(
        String catalog, List<String> namespace, @Nullable Duration retain, boolean dryRun) {
      super("VACUUM CATALOG", dryRun, COLUMNS);
      this.catalog = catalog;
      this.namespace = namespace;
      this.retain = retain;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      return ResolvedName.catalog(spark, catalog)
          .vacuum(ResolvedName.namespaceIn(catalog, namespace), retain, options(readOnly));
    }
  }

  /** {@code VACUUM TABLE table [RETAIN '30d'] [DRY RUN]}. */
  static final class VacuumTable extends Statement {
    private final List<String> table;
    private final @Nullable Duration retain;

    VacuumTable(List<String> table, @Nullable Duration retain, boolean dryRun) {
      super("VACUUM TABLE", dryRun, COLUMNS);
      this.table = table;
      this.retain = retain;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      ResolvedName target = ResolvedName.table(spark, table);
      try {
        return target.catalog.guard().vacuumTable(target.table(), retain, options(readOnly));
      } catch (org.apache.iceberg.exceptions.NoSuchTableException e) {
        return ExceptionUtils.rethrow(new NoSuchTableException(target.identifier()));
      } finally {
        target.catalog.invalidateTable(target.identifier());
      }
    }
  }

  private static Set<PurgeOption> options(boolean dryRun) {
    return dryRun ? Set.of(PurgeOption.DRY_RUN) : Set.of();
  }
}
