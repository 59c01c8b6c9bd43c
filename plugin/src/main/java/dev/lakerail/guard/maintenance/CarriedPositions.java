package dev.lakerail.guard.maintenance;

import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.SinkPositions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.rest.RESTUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A streaming sink finds its position by walking up from its branch's head, and stops at a gap. If
 * it finds none, it writes its last batch again. So an expiry that would cut a position off also
 * adds a snapshot that has that position and changes no file.
 */
final class CarriedPositions {
  private static final Logger LOG = LoggerFactory.getLogger(CarriedPositions.class);

  /**
   * A query with no lasting checkpoint is a new sink at each run, and those must not fill the file.
   */
  private static final int MOST_SINKS = 200;

  private CarriedPositions() {}

  /** Writes the new snapshots' manifest lists, and returns the updates that add the snapshots. */
  static List<MetadataUpdate> updates(
      TableMetadata base, TableMetadata planned, FileIO io, Instant now) {
    TableMetadata carried = base;
    for (Map.Entry<String, SnapshotRef> ref : planned.refs().entrySet()) {
      if (ref.getValue().isBranch()) {
        List<Map<String, String>> lost =
            SinkPositions.of(base, base.ref(ref.getKey()))
                .lostIn(SinkPositions.of(planned, ref.getValue()), now);
        if (lost.size() > MOST_SINKS) {
          LOG.warn(
              "{} streaming sinks have written to {}. Only the latest {} keep their positions.",
              lost.size(),
              base.location(),
              MOST_SINKS);
        }
        for (Map<String, String> position : Iterables.limit(lost, MOST_SINKS)) {
          carried = carry(carried, ref.getKey(), position, io, now);
        }
      }
    }
    return carried.changes();
  }

  /** Readers skip a replace. */
  private static TableMetadata carry(
      TableMetadata table, String branch, Map<String, String> position, FileIO io, Instant now) {
    Snapshot head = table.snapshot(table.ref(branch).snapshotId());
    Snapshot carrier =
        new NewSnapshot(table, io, head)
            .notAfter(now)
            .write(
                DataOperations.REPLACE,
                head.allManifests(io),
                RESTUtil.merge(NewSnapshot.totalsOf(head), position));
    return TableMetadata.buildFrom(table).setBranchSnapshot(carrier, branch).build();
  }
}
