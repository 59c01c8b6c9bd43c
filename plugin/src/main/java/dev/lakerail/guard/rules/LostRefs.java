package dev.lakerail.guard.rules;

import dev.lakerail.names.Names;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A tag or branch that is made just before an expiry's commit can't be asserted, and the service
 * removes it with its snapshot. A table property then names the last metadata file that has the
 * ref, and holds the table's files until its owner has dealt with it.
 */
public final class LostRefs {
  public static final String PROPERTY = "lakerail.lost-refs";

  private LostRefs() {}

  /**
   * The refs that other clients made or changed after an expiry was planned, and that its commit
   * removed.
   */
  public static SortedSet<String> among(
      TableMetadata plannedOn, TableMetadata justBefore, TableMetadata after) {
    SortedSet<String> lost = new TreeSet<>(justBefore.refs().keySet());
    lost.removeIf(
        name -> after.ref(name) != null || justBefore.ref(name).equals(plannedOn.ref(name)));
    return lost;
  }

  static Optional<String> objection(TableFacts table) {
    return Optional.ofNullable(table.properties.get(PROPERTY))
        .map(
            file ->
                "an expiry has removed a tag or branch that was made as it committed. "
                    + wayBack(table.catalog.names, table.id, file));
  }

  public static String wayBack(Names names, TableIdentifier table, String metadataFile) {
    TableIdentifier copy = TableIdentifier.of(table.namespace(), table.name() + "_lost_refs");
    return String.format(
        "%1$s gives a table that has it. Where that is refused, RESTORE TABLE %2$s TO VERSION AS OF"
            + " its snapshot FROM STORAGE makes its rows current; make the ref again, and run that"
            + " statement's undo. Then, or if it is not needed, let clean-ups go on with ALTER"
            + " TABLE %2$s UNSET TBLPROPERTIES ('%3$s')",
        names.call("register_table", copy, "metadata_file => " + Names.literal(metadataFile)),
        names.table(table),
        PROPERTY);
  }
}
