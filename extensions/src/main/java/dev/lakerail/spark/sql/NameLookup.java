package dev.lakerail.spark.sql;

import java.util.List;

/** What the grammar asks about a session, where the same words can be someone else's statement. */
interface NameLookup {
  boolean isCatalog(String name);

  /** Whether a table of this name would be in a Lakerail catalog. It need not exist. */
  boolean isInLakerail(List<String> table);

  boolean tableExists(String table);

  /** False if there is no such table. */
  boolean hasColumn(String table, String column);
}
