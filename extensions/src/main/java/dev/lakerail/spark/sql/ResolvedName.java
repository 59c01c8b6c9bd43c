package dev.lakerail.spark.sql;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.spark.LakerailCatalog;
import dev.lakerail.spark.SessionSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/** A name from a statement, resolved by Spark's rules to a Lakerail catalog and a place in it. */
final class ResolvedName {
  final LakerailCatalog catalog;
  private final List<String> parts;

  private ResolvedName(CatalogPlugin catalog, List<String> parts) {
    this.catalog = lakerail(catalog);
    this.parts = parts;
  }

  static ResolvedName table(SparkSession spark, List<String> name) {
    CatalogManager catalogs = spark.sessionState().catalogManager();
    if (name.size() > 1) {
      return namespace(spark, name);
    }
    return new ResolvedName(
        catalogs.currentCatalog(), append(List.of(catalogs.currentNamespace()), name.get(0)));
  }

  /**
   * No name stands for the current namespace, and a catalog's name alone for all of its namespaces.
   */
  static ResolvedName namespace(SparkSession spark, List<String> name) {
    CatalogManager catalogs = spark.sessionState().catalogManager();
    if (name.isEmpty()) {
      return new ResolvedName(catalogs.currentCatalog(), List.of(catalogs.currentNamespace()));
    }
    return catalogs.isCatalogRegistered(name.get(0))
        ? new ResolvedName(catalogs.catalog(name.get(0)), name.subList(1, name.size()))
        : new ResolvedName(catalogs.currentCatalog(), name);
  }

  /** A namespace in a statement that has named its catalog. It may repeat the catalog's name. */
  static Namespace namespaceIn(String catalog, List<String> name) {
    boolean qualified = name.size() > 1 && name.get(0).equals(catalog);
    return Namespace.of(name.stream().skip(qualified ? 1 : 0).toArray(String[]::new));
  }

  static LakerailCatalog catalog(SparkSession spark, String name) {
    requireConfigured(new SessionSettings(spark, name), name);
    return lakerail(spark.sessionState().catalogManager().catalog(name));
  }

  static void requireConfigured(SessionSettings settings, String catalog) {
    if (settings.className().isEmpty()) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "There is no catalog %1$s. Check its spelling and letter case, or set"
              + " spark.sql.catalog.%1$s to %2$s.",
          catalog, LakerailCatalog.class.getName());
    }
  }

  private static LakerailCatalog lakerail(CatalogPlugin catalog) {
    if (!(catalog instanceof LakerailCatalog)) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Catalog %1$s is not a Lakerail catalog. Nothing was changed. Put the name of one first,"
              + " as in CATALOG.NAMESPACE.TABLE, or set spark.sql.catalog.%1$s to %2$s.",
          catalog.name(), LakerailCatalog.class.getName());
    }
    return (LakerailCatalog) catalog;
  }

  /** What a new name leaves out is this table's: its catalog, or its namespace too. */
  ResolvedName renamed(SparkSession spark, List<String> name) {
    if (name.size() <= 2) {
      return new ResolvedName(
          catalog,
          name.size() == 1 ? append(parts.subList(0, parts.size() - 1), name.get(0)) : name);
    }
    ResolvedName renamed = table(spark, name);
    if (!renamed.catalog.equals(catalog)) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot undrop a table of catalog %s into catalog %s. Nothing was changed. Give a name in"
              + " the same catalog.",
          catalog.name(), renamed.catalog.name());
    }
    return renamed;
  }

  /** Spark's DROP TABLE would drop the view, so whoever wrote this may not mean the table. */
  void refuseIfShadowed(SparkSession spark, List<String> name) {
    if (name.size() == 1
        && spark.sessionState().catalog().getRawTempView(name.get(0)).isDefined()) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "%s is a temporary view. Nothing was changed. For the table, write %s.",
          name.get(0), Spark3Util.quotedFullIdentifier(catalog.name(), identifier()));
    }
  }

  /** Removes what Spark has cached of the table, as its own DROP TABLE does. */
  void uncache(SparkSession spark) {
    List<String> name = new ArrayList<>(List.of(catalog.name()));
    name.addAll(parts);
    SparkCache.remove(spark, name);
  }

  Namespace namespace() {
    return Namespace.of(parts.toArray(String[]::new));
  }

  Identifier identifier() {
    return Identifier.of(
        parts.subList(0, parts.size() - 1).toArray(String[]::new), parts.get(parts.size() - 1));
  }

  TableIdentifier table() {
    return Spark3Util.identifierToTableIdentifier(identifier());
  }

  private static List<String> append(List<String> namespace, String name) {
    return Stream.concat(namespace.stream(), Stream.of(name)).collect(Collectors.toList());
  }
}
