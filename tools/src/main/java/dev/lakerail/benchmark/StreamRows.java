package dev.lakerail.benchmark;

import dev.lakerail.demo.CountingStream;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.service.MetadataSize;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.spark.sql.SparkSession;

/** A stream that commits once a minute, through Iceberg's API as Spark's sink uses it. */
final class StreamRows {
  private static final String TABLE = "n0.events";
  private static final int DAY = 24 * 60;
  private static final int FILE_BYTES = 500;

  /** Only timed commits have latency, so one in this many is timed, in the first and last day. */
  private static final int TIMED = 24;

  private final Bench bench;
  private final int commits;
  private final String query = UUID.randomUUID().toString();

  StreamRows(Bench bench) {
    this.bench = bench;
    this.commits = Math.max(4 * TIMED, bench.options.size(30 * DAY));
  }

  void month() {
    realStream();
    // Iceberg refuses metadata from the future, so the simulated time starts in the past.
    bench.clock.skip(Duration.ofDays(-32));
    if (bench.options.measuresStock()) {
      stock();
    }
    lakerail();
  }

  private void stock() {
    Table table = create(bench.simulatedSite().session(Side.STOCK));
    int done = 0;
    try {
      while (done < Math.min(commits, DAY)) {
        bench.clock.skip(Duration.ofMinutes(1));
        commit(table, done);
        done++;
      }
      bench.result.note(
          "stock made %,d commits, and its metadata has %,d bytes", done, size(table));
    } catch (BadRequestException e) {
      bench.result.note("stock stopped at the cap, after %,d commits", done);
    }
    bench.discardSites();
  }

  private void lakerail() {
    SparkSession session = bench.simulatedSite().session(Side.LAKERAIL);
    Table table = create(session);
    List<Run> first = new ArrayList<>();
    List<Run> last = new ArrayList<>();
    int span = Math.min(DAY, commits / 2);
    long largest = 0;
    int vacuums = 0;
    for (int i = 0; i < commits; i++) {
      int epoch = i;
      bench.clock.skip(Duration.ofMinutes(1));
      bench.admin.post("objects?size=" + FILE_BYTES, path(table, epoch));
      if (i % TIMED == 0 && (i < span || i >= commits - span)) {
        (i < span ? first : last).add(bench.time(() -> commit(table, epoch)));
      } else {
        commit(table, epoch);
      }
      largest = Math.max(largest, size(table));
      if (i % DAY == DAY - 1) {
        Sessions.sql(session, "VACUUM CATALOG lake");
        vacuums++;
      }
    }
    table.refresh();
    Bench.expect(
        table
            .currentSnapshot()
            .summary()
            .getOrDefault("total-records", "0")
            .equals(Integer.toString(commits)),
        "The table does not have one row for each commit.");

    bench.result.target(
        largest < MetadataSize.LIMIT,
        "%,d commits and %d VACUUMs; the metadata file had %,d bytes at most; target under the cap",
        commits,
        vacuums,
        largest);
    double upkeep =
        100.0
            * (StoragePaths.metadataVersion(metadata(table).metadataFileLocation()) - commits)
            / commits;
    bench.result.target(
        upkeep <= 2, "upkeep added %.2f%% more commits; target 2%% at most", upkeep);
    double growth = new Runs(last).seconds() / new Runs(first).seconds();
    bench.result.target(
        growth <= 1.5,
        "a commit in the last day takes %.2f s, %.2f times one in the first; target 1.5 at most",
        new Runs(last).seconds(),
        growth);
    checkHours(session, table);
    bench.result.note(
        "at the end the table has %d manifests, and %,d bytes under metadata/, of which %,d are the"
            + " current file",
        table.currentSnapshot().allManifests(table.io()).size(),
        bytesUnder(table, "/metadata/"),
        size(table));
  }

  private void checkHours(SparkSession session, Table table) {
    Map<Long, Long> byHour = new HashMap<>();
    table
        .snapshots()
        .forEach(
            snapshot -> byHour.put(snapshot.timestampMillis() / 3_600_000, snapshot.snapshotId()));
    long newest = Collections.max(byHour.keySet());
    int hours = Math.min(7 * 24, commits / 60);
    int restored = 0;
    for (long hour = newest - hours + 1; hour <= newest; hour++) {
      if (byHour.containsKey(hour)) {
        Sessions.sql(
            session,
            "RESTORE TABLE " + TABLE + " TO VERSION AS OF " + byHour.get(hour) + " DRY RUN");
        restored++;
      }
    }
    bench.result.target(
        restored == hours,
        "%d of the last %d hours have a state that restores; target all",
        restored,
        hours);
  }

  /** Enough batches to pass the cap, were the history not thinned. */
  private void realStream() {
    int batches = Math.max(20, bench.options.size(1_200));
    SparkSession session = bench.emptySite().session(Side.LAKERAIL);
    create(session);
    CountingStream.run(session, "lake." + TABLE, batches, Path.of("checkpoint"));
    org.apache.spark.sql.Row counts =
        Sessions.sql(session, "SELECT count(*), count(DISTINCT id), max(id) + 1 FROM " + TABLE)
            .get(0);
    bench.result.target(
        counts.getLong(0) >= batches
            && counts.get(0).equals(counts.get(1))
            && counts.get(0).equals(counts.get(2)),
        "a Spark stream wrote %,d batches, as %,d rows; target each once",
        counts.getLong(2),
        counts.getLong(0));
    bench.discardSites();
  }

  private static Table create(SparkSession session) {
    Sessions.sql(session, "CREATE NAMESPACE n0");
    Sessions.sql(session, "CREATE TABLE " + TABLE + " (id BIGINT) USING iceberg");
    return ((HasIcebergCatalog) session.sessionState().catalogManager().catalog("lake"))
        .icebergCatalog()
        .loadTable(TableIdentifier.parse(TABLE));
  }

  private void commit(Table table, int epoch) {
    table
        .newFastAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .withPath(path(table, epoch))
                .withFileSizeInBytes(FILE_BYTES)
                .withRecordCount(1)
                .build())
        .set("spark.app.id", "application_1700000000000_0001")
        .set("spark.sql.streaming.queryId", query)
        .set("spark.sql.streaming.epochId", Integer.toString(epoch))
        .commit();
  }

  private static String path(Table table, int epoch) {
    return table.location() + "/data/" + epoch + ".parquet";
  }

  private static TableMetadata metadata(Table table) {
    return ((HasTableOperations) table).operations().current();
  }

  private static long size(Table table) {
    return MetadataSize.of(metadata(table));
  }

  private static long bytesUnder(Table table, String folder) {
    return StreamSupport.stream(
            ((SupportsPrefixOperations) table.io())
                .listPrefix(table.location() + folder)
                .spliterator(),
            false)
        .mapToLong(FileInfo::size)
        .sum();
  }
}
