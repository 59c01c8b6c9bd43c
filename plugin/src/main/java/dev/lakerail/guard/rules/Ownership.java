package dev.lakerail.guard.rules;

import dev.lakerail.common.Text;
import dev.lakerail.config.Warehouse;
import dev.lakerail.names.Names;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.rest.RESTUtil;
import org.jspecify.annotations.Nullable;

/** Whether a table's folder is this catalog's alone. Lakerail deletes nowhere else. Immutable. */
public final class Ownership {
  static final Ownership UNREAD = new Ownership(false, List.of(), false, null);
  private static final String OWNER = "lakerail.owner";

  private final boolean outsideNamespaces;
  private final List<String> otherCatalogs;
  private final boolean refusesCommits;

  /** Why it is not known whose the folder is, as a clause. */
  final @Nullable String whyUnknown;

  private Ownership(
      boolean outsideNamespaces,
      List<String> otherCatalogs,
      boolean refusesCommits,
      @Nullable String whyUnknown) {
    this.outsideNamespaces = outsideNamespaces;
    this.otherCatalogs = otherCatalogs;
    this.refusesCommits = refusesCommits;
    this.whyUnknown = whyUnknown;
  }

  public Ownership outsideNamespaces() {
    return new Ownership(true, otherCatalogs, refusesCommits, whyUnknown);
  }

  /** Takes the other catalogs that have left a marker in the folder. */
  public Ownership markedBy(List<String> catalogs) {
    return new Ownership(outsideNamespaces, catalogs, refusesCommits, whyUnknown);
  }

  public Ownership refusingCommits() {
    return new Ownership(outsideNamespaces, otherCatalogs, true, whyUnknown);
  }

  public Ownership unknown(String why) {
    return new Ownership(outsideNamespaces, otherCatalogs, refusesCommits, why);
  }

  /**
   * Why nothing in a live table's folder may be deleted, and how to claim it. It starts as a
   * clause.
   */
  public static Optional<String> objection(TableFacts table) {
    return objection(table, "claim it");
  }

  static Optional<String> objection(TableFacts table, String remedy) {
    Ownership found = table.ownership;
    Warehouse warehouse = table.catalog.warehouse;
    String owner = Protection.valueOf(OWNER, table.properties);
    String why;
    if (found.refusesCommits) {
      return Optional.of(
          "it accepts no commits, so it may be one of BigQuery's own tables, whose files only"
              + " BigQuery knows. Manage it in BigQuery");
    } else if (names(owner, warehouse)) {
      return Optional.empty();
    } else if (!owner.isEmpty()) {
      why =
          "its property "
              + OWNER
              + " says that it belongs to "
              + owner
              + ". If that catalog no longer uses it";
    } else if (found.outsideNamespaces) {
      why =
          "its location "
              + table.folder
              + " is not under the location of any namespace of this catalog, so it was registered"
              + " from elsewhere and may still be live there. If no other catalog uses it";
    } else if (!found.otherCatalogs.isEmpty()) {
      why =
          "another catalog has registered it too: "
              + Text.some(found.otherCatalogs)
              + ". Drop that table without PURGE, which removes its marker. Or, if it may lose its"
              + " files";
    } else {
      return Optional.empty();
    }
    return Optional.of(
        String.format(
            "%s, %s with ALTER TABLE %s SET TBLPROPERTIES ('%s'=%s)",
            why, remedy, table.name(), OWNER, Names.literal(warehouse.toString())));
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
}
