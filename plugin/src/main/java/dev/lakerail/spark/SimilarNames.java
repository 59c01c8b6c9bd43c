package dev.lakerail.spark;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Finds the table that a name in the wrong letter case was meant for. */
public final class SimilarNames {
  private SimilarNames() {}

  /**
   * The listed tables whose names are this one's in any letter case. Empty if there is no such
   * namespace, or it cannot be listed.
   */
  public static Optional<List<Identifier>> of(LakerailCatalog catalog, Identifier wanted) {
    try {
      return tablesBeside(catalog, wanted)
          .map(
              tables ->
                  Stream.of(tables)
                      .filter(table -> table.name().equalsIgnoreCase(wanted.name()))
                      .collect(Collectors.toList()));
    } catch (ForbiddenException | ServiceUnavailableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  public static String suggest(LakerailCatalog catalog, Identifier similar) {
    return "Names in this catalog are case-sensitive. Did you mean "
        + Spark3Util.quotedFullIdentifier(catalog.name(), similar)
        + "?";
  }

  private static Optional<Identifier[]> tablesBeside(LakerailCatalog catalog, Identifier wanted) {
    try {
      return Optional.of(catalog.listTables(wanted.namespace()));
    } catch (NoSuchNamespaceException e) {
      return Stream.of(catalog.listNamespaces())
          .filter(other -> other[0].equalsIgnoreCase(wanted.namespace()[0]))
          .findFirst()
          .map(catalog::listTables);
    }
  }
}
