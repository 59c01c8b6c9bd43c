package dev.lakerail.spark.sql;

import dev.lakerail.spark.LakerailCatalog;
import dev.lakerail.spark.SessionSettings;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogManager;

/** Looks names up in a Spark session, starting from its current catalog and namespace. */
final class SessionNames implements NameLookup {
  private final SparkSession spark;

  SessionNames(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public boolean isCatalog(String name) {
    return new SessionSettings(spark, name).className().isPresent();
  }

  @Override
  public boolean isInLakerail(List<String> table) {
    String first = table.get(0);
    if (table.size() == 1 && spark.sessionState().catalog().getRawTempView(first).isDefined()) {
      return false;
    }
    CatalogManager catalogs = spark.sessionState().catalogManager();
    boolean qualified = table.size() > 1 && catalogs.isCatalogRegistered(first);
    return (qualified ? catalogs.catalog(first) : catalogs.currentCatalog())
        instanceof LakerailCatalog;
  }

  @Override
  public boolean tableExists(String table) {
    return spark.catalog().tableExists(table);
  }

  @Override
  public boolean hasColumn(String table, String column) {
    return tableExists(table)
        && Stream.of(spark.table(table).columns()).anyMatch(column::equalsIgnoreCase);
  }
}
