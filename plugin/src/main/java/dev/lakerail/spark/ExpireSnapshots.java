package dev.lakerail.spark;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.guard.Guard;
import dev.lakerail.guard.files.FileKind;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.connector.catalog.Identifier;

/** {@code expire_snapshots}, which deletes only those freed files that no other table reads. */
final class ExpireSnapshots extends GuardedProcedure {
  static final String NAME = "expire_snapshots";

  private static final Set<String> PARAMETERS =
      Set.of(
          "table",
          "older_than",
          "retain_last",
          "max_concurrent_deletes",
          "stream_results",
          "snapshot_ids",
          "clean_expired_metadata");

  private static final List<FileKind> COLUMNS =
      List.of(
          FileKind.DATA,
          FileKind.POSITION_DELETES,
          FileKind.EQUALITY_DELETES,
          FileKind.MANIFEST,
          FileKind.MANIFEST_LIST,
          FileKind.STATISTICS);

  private static final Duration CLOCK_TOLERANCE = Duration.ofMinutes(5);

  private final String catalogName;
  private final Time time;

  ExpireSnapshots(LakerailCatalog catalog) {
    super(catalog, NAME, PARAMETERS);
    this.catalogName = catalog.name();
    this.time = catalog.time();
  }

  @Override
  List<InternalRow> run(Guard guard, TableIdentifier table, Arguments arguments) {
    requireSoundClock(table);
    Map<FileKind, Long> deleted =
        guard.expireSnapshots(
            table,
            expiry -> {
              arguments
                  .time("older_than")
                  .ifPresent(limit -> expiry.expireOlderThan(limit.toEpochMilli()));
              arguments.get("retain_last", Integer.class).ifPresent(expiry::retainLast);
              arguments
                  .get("snapshot_ids", ArrayData.class)
                  .ifPresent(
                      ids -> LongStream.of(ids.toLongArray()).forEach(expiry::expireSnapshotId));
              arguments
                  .get("clean_expired_metadata", Boolean.class)
                  .ifPresent(expiry::cleanExpiredMetadata);
            });
    // As stock does, so that a cached query plan holds no expired snapshot.
    SparkSession.active()
        .catalog()
        .refreshTable(
            Spark3Util.quotedFullIdentifier(
                catalogName, Identifier.of(table.namespace().levels(), table.name())));
    return List.of(
        new GenericInternalRow(
            COLUMNS.stream().map(kind -> deleted.getOrDefault(kind, 0L)).toArray()));
  }

  /** Iceberg's planner reads the driver's clock, as does a caller's {@code current_timestamp()}. */
  private void requireSoundClock(TableIdentifier table) {
    Duration ahead = Duration.between(time.now(), Instant.now());
    if (ahead.compareTo(CLOCK_TOLERANCE) > 0) {
      throw ErrorCode.CLOCK_UNRELIABLE.exception(
          "Cannot expire the snapshots of %s: this machine's clock is %s ahead of the service's, so"
              + " they would look older than they are. Nothing was changed. Set the clock, or run"
              + " VACUUM TABLE, which goes by the service's.",
          table, Text.duration(ahead));
    }
  }
}
