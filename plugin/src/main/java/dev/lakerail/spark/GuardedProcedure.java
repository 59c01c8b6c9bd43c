package dev.lakerail.spark;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.Guard;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * Takes the place of one of Iceberg's procedures that delete files, with its arguments and rows.
 */
abstract class GuardedProcedure {
  private final LakerailCatalog catalog;
  private final String name;
  private final Set<String> knownParameters;

  GuardedProcedure(LakerailCatalog catalog, String name, Set<String> knownParameters) {
    this.catalog = catalog;
    this.name = name;
    this.knownParameters = knownParameters;
  }

  /** {@code stock} is Iceberg's own procedure, which runs for a table that is not guarded. */
  final List<InternalRow> call(
      Arguments arguments, Function<InternalRow, List<InternalRow>> stock) {
    Identifier ident = target(arguments);
    DroppedName.refuseChange(ident);
    // Spark reads ns.t.branch_b as table ns.t, which must not be a way round the check.
    String[] above = ident.namespace();
    Identifier owner = above.length == 2 ? Identifier.of(new String[] {above[0]}, above[1]) : ident;
    if (!catalog.guards(owner)) {
      return stock.apply(arguments.row());
    }
    checkArguments(arguments);
    try {
      if (!owner.equals(ident)) {
        catalog.loadTable(ident);
      }
      return run(catalog.guard(), Spark3Util.identifierToTableIdentifier(owner), arguments);
    } catch (NoSuchTableException
        | org.apache.iceberg.exceptions.NoSuchTableException
        | org.apache.iceberg.exceptions.NoSuchNamespaceException e) {
      throw new RuntimeException(
          String.format("Couldn't load table '%s' in catalog '%s'", ident, catalog.name()), e);
    } finally {
      catalog.invalidateTable(owner);
    }
  }

  abstract List<InternalRow> run(Guard guard, TableIdentifier table, Arguments arguments);

  /** A parameter of a later Iceberg might narrow what is deleted, so it can't be ignored. */
  private void checkArguments(Arguments arguments) {
    Set<String> unknown = arguments.given();
    unknown.removeAll(knownParameters);
    if (!unknown.isEmpty()) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot run %s with %s, which this release of Lakerail does not know. Nothing was"
              + " changed. Leave that out, or upgrade Lakerail.",
          name, String.join(", ", unknown));
    }
    int deletes = arguments.get("max_concurrent_deletes", Integer.class).orElse(1);
    if (deletes <= 0) {
      throw new IllegalArgumentException(
          "max_concurrent_deletes should have value > 0, value: " + deletes);
    }
  }

  /** Fails as stock does, and in its words. */
  private Identifier target(Arguments arguments) {
    String text = arguments.string("table").orElse("");
    if (text.isEmpty()) {
      throw new IllegalArgumentException("Cannot handle an empty identifier for argument table");
    }
    Spark3Util.CatalogAndIdentifier table =
        Spark3Util.catalogAndIdentifier(
            "identifier for arg table", SparkSession.active(), text, catalog);
    if (!table.catalog().equals(catalog)) {
      throw new IllegalArgumentException(
          String.format(
              "Cannot run procedure in catalog '%s': '%s' is a table in catalog '%s'",
              catalog.name(), text, table.catalog().name()));
    }
    return table.identifier();
  }
}
