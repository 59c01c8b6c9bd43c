package dev.lakerail.histories;

import java.util.List;
import java.util.Optional;

/** What a catalog may delete where a second one has registered its tables, or the reverse. */
final class Ground {
  static final String UNMARKED =
      "other catalog a: registered with no marker, or after the last look";
  static final String BORROWED = "other catalog b: reads files outside its table's folder";
  static final String CLAIMED = "other catalog c: lakerail.owner gave the folder away";

  /** The folder of the markers by which a catalog says that it has registered a table. */
  static final String REGISTRATIONS = "/metadata/_lakerail_registered/";

  private final Model model;

  Ground(Model model) {
    this.model = model;
  }

  /**
   * Whether a path lies under one of the catalog's namespaces, or in a table that it has claimed.
   */
  boolean isOwn(Statement statement, String path) {
    return statement.client.warehouse.encloses(path) || isClaimed(statement, path);
  }

  private boolean isClaimed(Statement statement, String path) {
    Warehouse warehouse = statement.client.warehouse;
    return model
        .matching(holder -> warehouse.has(holder.name) && path.startsWith(holder.folder()))
        .stream()
        .flatMap(holder -> holder.states.values().stream())
        .anyMatch(
            state -> state.property(StockClient.OWNER, "").equals(warehouse.service.warehouse()));
  }

  /** Whether the second catalog has had a part in this folder. */
  boolean isShared(String folder) {
    return !model
        .matching(
            holder ->
                (holder.folder().startsWith(folder) || folder.startsWith(holder.folder()))
                    && !model.warehouseOf(holder.name).encloses(holder.folder()))
        .isEmpty();
  }

  /** Why the statement could not know that a table of the other catalog needs a file. */
  Optional<String> excuse(Statement statement, Holder copy, String file) {
    if (!Model.folderOf(file).equals(copy.folder())) {
      return Optional.of(BORROWED);
    }
    if (isClaimed(statement, file)) {
      return Optional.of(CLAIMED);
    }
    return wasMarkedInTime(statement, copy) || isAhead(statement, copy)
        ? Optional.empty()
        : Optional.of(UNMARKED);
  }

  /** Lakerail has left a marker by the time that its register succeeds. */
  private static boolean wasMarkedInTime(Statement statement, Holder copy) {
    return copy.isTable()
        && copy.exists()
        && copy.madeBy != null
        && copy.madeBy.succeeded()
        && copy.madeBy.end < Math.max(statement.start, statement.lastLookInto(copy.folder()));
  }

  /** With no marker, a metadata file that continues this catalog's still shows another writer. */
  boolean isAhead(Statement statement, Holder copy) {
    if (!(statement.vacuums() || statement.is(Statement.Kind.REMOVE_ORPHANS))
        || !copy.existedAt(statement.start)) {
      return false;
    }
    List<Holder> originals =
        model.matching(
            holder ->
                statement.client.warehouse.has(holder.name)
                    && holder.until > statement.start
                    && holder.folder().equals(copy.folder()));
    return !originals.isEmpty()
        && originals.stream().allMatch(original -> isBehind(statement, original, copy));
  }

  private static boolean isBehind(Statement statement, Holder original, Holder copy) {
    return original.isTable()
        && original.existedAt(statement.start)
        && original.states.tailMap(statement.start).keySet().stream()
            .allMatch(statement::madeRequestAt)
        && copy.metadataAt(statement.start) != original.metadataAt(statement.start)
        && Model.continues(copy.metadataAt(statement.start), original.metadataAt(statement.start));
  }
}
