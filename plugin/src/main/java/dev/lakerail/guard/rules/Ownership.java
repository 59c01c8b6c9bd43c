package dev.lakerail.guard.rules;

import dev.lakerail.common.Text;
import dev.lakerail.config.Warehouse;
import dev.lakerail.names.Names;
import java.util.Collection;
import java.util.Optional;
import org.apache.iceberg.rest.RESTUtil;

/** Whether a table's folder is this catalog's alone. Lakerail deletes nowhere else. */
public final class Ownership {
  public static final String OWNER = "lakerail.owner";

  private Ownership() {}

  /** Why nothing in the folder may be deleted, and how to claim it. It starts as a clause. */
  public static Optional<String> objection(Facts facts) {
    if (facts.refusesCommits) {
      return Optional.of(
          "it accepts no commits, so it may be one of BigQuery's own tables, whose files only"
              + " BigQuery knows. Manage it in BigQuery");
    }
    String owner = Protection.valueOf(OWNER, facts.tableProperties);
    if (names(owner, facts.warehouse)) {
      return Optional.empty();
    } else if (!owner.isEmpty()) {
      return withClaim(
          facts,
          "its property " + OWNER + " says that it belongs to " + owner,
          "If that catalog no longer uses it");
    } else if (facts.namespaceFolders != null
        && !isUnderAny(facts.folder, facts.namespaceFolders)) {
      return withClaim(
          facts,
          "its location "
              + facts.folder
              + " is not under the location of any namespace of this catalog, so it was registered"
              + " from elsewhere and may still be live there",
          "If no other catalog uses it");
    } else if (!facts.otherCatalogs.isEmpty()) {
      return withClaim(
          facts,
          "another catalog has registered it too: " + Text.some(facts.otherCatalogs),
          "Drop that table without PURGE, which removes its marker. Or, if it may lose its files");
    }
    return Optional.empty();
  }

  /** A table in the very folder of a namespace is not under it: that folder holds other tables. */
  public static boolean isUnderAny(String folder, Collection<String> namespaceFolders) {
    return namespaceFolders.stream()
        .anyMatch(above -> folder.startsWith(above) && !folder.equals(above));
  }

  private static boolean names(String owner, Warehouse warehouse) {
    String typed = RESTUtil.stripTrailingSlash(owner);
    return typed.equalsIgnoreCase(warehouse.toString())
        || warehouse
            .resourceName()
            .filter(name -> typed.equalsIgnoreCase("bl://" + name))
            .isPresent();
  }

  private static Optional<String> withClaim(Facts facts, String why, String condition) {
    String first = facts.record == null ? "" : "UNDROP it and ";
    return Optional.of(why + ". " + condition + ", " + first + "claim it with " + claim(facts));
  }

  private static String claim(Facts facts) {
    return "ALTER TABLE "
        + facts.name()
        + " SET TBLPROPERTIES ('"
        + OWNER
        + "'="
        + Names.literal(facts.warehouse.toString())
        + ")";
  }
}
