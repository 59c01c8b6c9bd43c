package dev.lakerail.guard.history;

import dev.lakerail.common.Text;
import dev.lakerail.names.Names;
import dev.lakerail.service.MetadataSize;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/** How to make room in a full metadata file without expiring the state that is to come back. */
final class RoomAdvice {
  /** The service's file may be a little larger than ours, and the expiry is a commit too. */
  private static final int SPARE_BYTES = 4_000;

  private RoomAdvice() {}

  static String of(
      Names names,
      TableIdentifier table,
      TableMetadata base,
      TableMetadata result,
      List<Snapshot> sources,
      boolean needsLaterCommits) {
    Snapshot source = sources.isEmpty() ? null : sources.get(0);
    Set<Long> kept = new HashSet<>();
    base.refs().values().forEach(ref -> kept.add(ref.snapshotId()));
    sources.forEach(snapshot -> kept.add(snapshot.snapshotId()));
    int excess =
        MetadataSize.of(result) - Math.min(MetadataSize.of(base), MetadataSize.LIMIT) + SPARE_BYTES;
    List<String> ids = new ArrayList<>();
    boolean passesSource = false;
    for (Snapshot snapshot : base.snapshots()) {
      boolean isLater = source != null && snapshot.sequenceNumber() > source.sequenceNumber();
      if (excess > 0 && !kept.contains(snapshot.snapshotId()) && !(isLater && needsLaterCommits)) {
        ids.add(snapshot.snapshotId() + "L");
        excess -= MetadataSize.of(SnapshotParser.toJson(snapshot, false));
        passesSource |= isLater;
      }
    }
    // A retention that is set on main itself beats the procedure's arguments.
    SnapshotRef main = base.ref(SnapshotRef.MAIN_BRANCH);
    if (excess > 0
        || (main != null && main.maxSnapshotAgeMs() != null && main.minSnapshotsToKeep() != null)) {
      return source == null
          ? "Make room first: drop the tags, branches and properties that it no longer needs."
          : "Before you expire anything, copy the old rows into a new table with SELECT * FROM "
              + names.table(table)
              + " VERSION AS OF "
              + source.snapshotId()
              + ".";
    }
    return String.format(
        "This makes room by expiring only its %s that are not needed: %s. Then run %s.",
        Text.count(ids.size(), "oldest snapshot"),
        names.call(
            "expire_snapshots",
            table,
            "snapshot_ids => ARRAY(" + String.join(", ", ids) + ")",
            "older_than => TIMESTAMP '1970-01-02'",
            "retain_last => " + Integer.MAX_VALUE),
        // Expiring a snapshot drops the earlier ones from the log by which a time is looked up.
        passesSource && source != null
            ? RestorePoint.of(source).statement(names.table(table))
            : "this statement again");
  }
}
