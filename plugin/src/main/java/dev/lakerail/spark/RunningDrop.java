package dev.lakerail.spark;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;

/** Whether it is Spark's DROP TABLE that calls the catalog, which Spark's interface doesn't say. */
final class RunningDrop {
  private static final String DROP_TABLE_EXEC =
      "org.apache.spark.sql.execution.datasources.v2.DropTableExec";

  private RunningDrop() {}

  static boolean isCaller() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.limit(12).anyMatch(frame -> frame.getClassName().equals(DROP_TABLE_EXEC)));
  }

  /** Whether the caller is a PURGE without IF EXISTS, of a table that is named in this catalog. */
  static boolean isPurgeThatNeedsItsTable(CatalogPlugin catalog) {
    if (!isCaller()) {
      return false;
    }
    String id =
        SparkSession.active().sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution query = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    if (query == null || !(query.logical() instanceof DropTable)) {
      return false;
    }
    DropTable drop = (DropTable) query.logical();
    return drop.purge()
        && !drop.ifExists()
        && drop.child() instanceof ResolvedIdentifier
        && ((ResolvedIdentifier) drop.child()).catalog().equals(catalog);
  }

  /** The error that Spark would have thrown. */
  static NoSuchTableException noSuchTable(String catalog, Identifier table) {
    List<String> name = new ArrayList<>(List.of(catalog));
    name.addAll(List.of(table.namespace()));
    name.add(table.name());
    return new NoSuchTableException(ScalaLists.toScala(name));
  }
}
