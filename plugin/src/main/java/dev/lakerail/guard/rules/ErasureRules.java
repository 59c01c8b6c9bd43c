package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.names.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;

/** What in a table's metadata keeps deleted values after an expiry with no retention. */
public final class ErasureRules {
  private ErasureRules() {}

  /** A {@code keep} row for each, with the statement that removes it. */
  public static List<FileRow> holders(Names names, TableIdentifier table, TableMetadata after) {
    String alter = "ALTER TABLE " + names.table(table);
    List<FileRow> rows = new ArrayList<>();
    new TreeMap<>(after.refs())
        .forEach(
            (name, ref) -> {
              boolean isMain = name.equals(SnapshotRef.MAIN_BRANCH);
              Snapshot head = after.snapshot(ref.snapshotId());
              if (!isMain && !head.equals(after.currentSnapshot()) && !RestoreMarker.is(head)) {
                String type = ref.isTag() ? "tag" : "branch";
                rows.add(
                    keep(
                        "ref",
                        type + " " + name + " keeps other rows than the table's",
                        alter
                            + " DROP "
                            + type.toUpperCase(Locale.ROOT)
                            + " "
                            + Names.identifier(name)));
              } else if (ref.isBranch()
                  && head.parentId() != null
                  && after.snapshot(head.parentId()) != null) {
                retentionOf(alter, name, ref, after).ifPresent(rows::add);
              }
            });
    if (after.propertyAsInt(TableProperties.WRITE_PARTITION_SUMMARY_LIMIT, 0) > 0) {
      rows.add(
          new FileRow(
              FileRow.Outcome.KEEP,
              "metadata",
              null,
              "older metadata files name partitions in their snapshots' summaries ("
                  + TableProperties.WRITE_PARTITION_SUMMARY_LIMIT
                  + "); set "
                  + TableProperties.METADATA_PREVIOUS_VERSIONS_MAX
                  + " to 1, and VACUUM deletes them as orphans"));
    }
    return rows;
  }

  /** A branch's own retention beats the table's. */
  private static Optional<FileRow> retentionOf(
      String alter, String name, SnapshotRef branch, TableMetadata table) {
    if (branch.maxSnapshotAgeMs() != null
        || Objects.requireNonNullElse(branch.minSnapshotsToKeep(), 1) > 1) {
      return Optional.of(
          keep(
              "snapshot",
              "branch " + name + " has a snapshot retention of its own, which beats RETAIN",
              alter
                  + " REPLACE BRANCH "
                  + Names.identifier(name)
                  + " WITH SNAPSHOT RETENTION 1 SNAPSHOTS 1 MINUTES"));
    }
    return table.propertyAsInt(TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1) > 1
        ? Optional.of(
            keep(
                "snapshot",
                TableProperties.MIN_SNAPSHOTS_TO_KEEP + " keeps older snapshots",
                alter + " UNSET TBLPROPERTIES ('" + TableProperties.MIN_SNAPSHOTS_TO_KEEP + "')"))
        : Optional.empty();
  }

  private static FileRow keep(String kind, String cause, String statement) {
    return new FileRow(
        FileRow.Outcome.KEEP,
        kind,
        null,
        cause + "; run " + statement + ", and then this statement again");
  }
}
