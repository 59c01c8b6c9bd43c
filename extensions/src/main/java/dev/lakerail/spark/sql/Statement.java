package dev.lakerail.spark.sql;

import java.util.List;
import org.apache.spark.sql.SparkSession;

/**
 * A parsed statement. A name is the list of its parts, none of them empty. An empty namespace means
 * that the statement has no {@code IN}, and null that it leaves a clause out.
 */
abstract class Statement {
  final boolean readOnly;
  final String columns;
  private final String title;

  /** {@code columns} are those of the result, in the form that CREATE TABLE takes. */
  Statement(String title, boolean readOnly, String columns) {
    this.title = title;
    this.readOnly = readOnly;
    this.columns = columns;
  }

  /** Returns rows of plain values, in the order of the columns. */
  abstract List<? extends List<?>> run(SparkSession spark);

  @Override
  public String toString() {
    return title;
  }
}
