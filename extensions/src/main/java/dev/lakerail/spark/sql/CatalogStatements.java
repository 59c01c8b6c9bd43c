package dev.lakerail.spark.sql;

import dev.lakerail.check.Diagnosis;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.spark.SessionSettings;
import java.util.List;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.spark.sql.SparkSession;

/** The statements that report on a whole catalog. None of them changes anything. */
final class CatalogStatements {
  private CatalogStatements() {}

  /** {@code AUDIT CATALOG name [IN namespace]}. */
  static final class AuditCatalog extends Statement {
    private final String catalog;
    private final List<String> namespace;

    AuditCatalog(String catalog, List<String> namespace) {
      super(
          "AUDIT CATALOG",
          true,
          "kind STRING, subject STRING, other STRING, files BIGINT, bytes BIGINT, age_days DOUBLE,"
              + " advice STRING, statement STRING");
      this.catalog = catalog;
      this.namespace = namespace;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      return ResolvedName.catalog(spark, catalog)
          .guard()
          .audit(ResolvedName.namespaceIn(catalog, namespace));
    }
  }

  /** {@code DESCRIBE CATALOG name}. */
  static final class DescribeCatalog extends Statement {
    private final String catalog;

    DescribeCatalog(String catalog) {
      super("DESCRIBE CATALOG", true, "key STRING, value STRING, source STRING");
      this.catalog = catalog;
    }

    @Override
    List<? extends List<?>> run(SparkSession spark) {
      return ResolvedName.catalog(spark, catalog).describe();
    }
  }

  /** {@code CHECK CATALOG name}. */
  static final class CheckCatalog extends Statement {
    private final String catalog;

    CheckCatalog(String catalog) {
      super("CHECK CATALOG", true, "`check` STRING, status STRING, cause STRING, fix STRING");
      this.catalog = catalog;
    }

    /** Works from the session's configuration, since the catalog may be unable to start. */
    @Override
    List<? extends List<?>> run(SparkSession spark) {
      SessionSettings settings = new SessionSettings(spark, catalog);
      ResolvedName.requireConfigured(settings, catalog);
      return Diagnosis.run(
          catalog,
          settings.typed(),
          GuardSettings.ALL,
          settings.conf(),
          SparkUtil.hadoopConfCatalogOverrides(spark, catalog));
    }
  }
}
