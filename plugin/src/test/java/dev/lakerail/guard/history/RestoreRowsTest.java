package dev.lakerail.guard.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.files.NewSnapshot;
import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.history.Orders.Result;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.ChangelogScanTask;
import org.apache.iceberg.ContentScanTask;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How RESTORE brings rows back. */
class RestoreRowsTest {
  private final Orders orders = new Orders();
  private final Table table = orders.table;
  private final FakeLake lake = orders.lake;

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void newSnapshotRecordsExactlyTheRowsThatWentAndCame(String format) throws IOException {
    table.updateProperties().set("format-version", format).commit();
    long first = orders.append("a", "b");
    long good = orders.append("c", "d");
    orders.overwrite(List.of("a"), List.of("x"));
    long bad = orders.append("y");
    table.rewriteManifests().clusterBy(file -> 0).commit();
    long before = orders.head();
    Result preview = orders.restore(RestorePoint.version("" + good), true);
    assertThat(lake.calls.changes()).isEmpty();

    Result result = orders.restore(good);

    Snapshot head = table.currentSnapshot();
    assertThat(orders.rows()).containsExactly("a", "b", "c", "d");
    assertThat(head.parentId()).isEqualTo(before);
    assertThat(head.operation()).isEqualTo("overwrite");
    assertThat(head.summary())
        .containsAllEntriesOf(NewSnapshot.totalsOf(table.snapshot(good)))
        .containsEntry("added-data-files", "1")
        .containsEntry("deleted-records", "2");
    assertThat(changelogSince(before))
        .containsExactlyInAnyOrder("INSERT a", "DELETE x", "DELETE y");
    assertThat(result.version).isEqualTo(head.snapshotId());
    assertThat(result.change).isEqualTo(preview.change).isEqualTo("from 5 to 4 records");
    assertThat(result.note).contains("streaming-skip-overwrite", "REFRESH TABLE lake.s.orders");
    assertThat(orders.history().get(0).subList(1, 6))
        .containsExactly(
            head.snapshotId(), "restore", 4L, "1 record added, 2 records removed", "app-1");
    assertThat(table.snapshot(bad)).isNotNull();
    // The files that stayed still belong to the commits that added them.
    assertThat(orders.tasks())
        .filteredOn(task -> orders.nameOf(task.file()).equals("b"))
        .extracting(task -> task.file().dataSequenceNumber())
        .containsExactly(table.snapshot(first).sequenceNumber());

    assertThat(orders.restore(good).change).isEqualTo("nothing");
    orders.run(result.undo);
    assertThat(orders.rows()).containsExactly("b", "c", "d", "x", "y");
  }

  private List<String> changelogSince(long snapshot) throws IOException {
    List<String> changes = new ArrayList<>();
    try (CloseableIterable<ChangelogScanTask> tasks =
        table.newIncrementalChangelogScan().fromSnapshotExclusive(snapshot).planFiles()) {
      tasks.forEach(
          task ->
              changes.add(
                  task.operation()
                      + " "
                      + orders.nameOf((DataFile) ((ContentScanTask<?>) task).file())));
    }
    return changes;
  }

  @Test
  void everyStateCanBeRestoredAndUndone() {
    Map<RestorePoint, List<String>> states = new LinkedHashMap<>();
    List<Runnable> commits =
        List.of(
            () -> orders.append("a", "b"),
            () -> orders.append("a"),
            () -> table.updateSchema().addColumn("day", Types.StringType.get()).commit(),
            () -> table.updateSpec().addField("day").commit(),
            () -> orders.append("day=mon/c", "day=tue/d"),
            () -> table.rewriteManifests().clusterBy(file -> 0).commit(),
            () -> orders.delete("day=mon/c"),
            () -> orders.deleteRowsOf("day=tue/d"),
            () -> orders.replace(FakeLake.SCHEMA, "e"));
    for (Runnable commit : commits) {
      states.put(orders.now(), orders.rows());
      commit.run();
    }
    table.manageSnapshots().createTag("v1", orders.head()).commit();
    TableMetadata before = orders.metadata();

    for (RestorePoint point : Lists.reverse(List.copyOf(states.keySet()))) {
      List<String> present = orders.rows();
      Result result = orders.restore(point);
      assertThat(orders.rows()).as("at %s", point).isEqualTo(states.get(point));
      assertThat(orders.restore(point).change).isEqualTo("nothing");
      if (result.undo != null) {
        orders.run(result.undo);
        assertThat(orders.rows()).isEqualTo(present);
        orders.restore(point);
      }
    }
    assertThat(table.snapshots()).containsAll(before.snapshots());
    assertThat(orders.metadata().ref("v1")).isEqualTo(before.ref("v1"));
  }

  @Test
  void filesThatCameBackSurviveIcebergsOwnExpiry() {
    long good = orders.append("a", "b");
    orders.delete("a");
    orders.append("c");
    orders.restore(good);

    for (int kept = 3; kept > 0; kept--) {
      table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(kept).commit();
    }

    assertThat(table.snapshot(good)).isNull();
    assertThat(lake.files(orders.name))
        .contains(lake.data(orders.name, "a"))
        .doesNotContain(lake.data(orders.name, "c"));
  }

  @Test
  void markerIsOnlyForFilesThatComeBackAndVacuumDropsItWithTheOldCommits() {
    long good = orders.append("a", "b");
    orders.append("c");
    orders.restore(good);
    assertThat(table.refs()).containsOnlyKeys("main");
    orders.delete("a");
    orders.restore(good);

    lake.vacuum();
    assertThat(table.refs()).containsOnlyKeys("main", RestoreMarker.TAG);
    assertThatThrownBy(() -> orders.restore(RestorePoint.version(RestoreMarker.TAG)))
        .hasMessageContaining("no such tag or branch");

    lake.clock.sleep(Duration.ofDays(8));
    assertThat(lake.vacuum().toString()).contains("no longer need it, " + RestoreMarker.TAG);
    assertThat(table.refs()).containsOnlyKeys("main");
    assertThat(table.snapshots()).hasSize(1);
    assertThat(orders.rows()).containsExactly("a", "b");
    assertThat(lake.files(orders.name)).contains(lake.data(orders.name, "a"));
  }

  @Test
  void positionOfEachSinkGoesBackWithTheRows() {
    Map<String, String> epochThree = spark("q", 3);
    orders.summary = epochThree;
    long good = orders.append("a");
    orders.summary = spark("q", 4);
    orders.append("b");
    orders.summary = spark("late", 0);
    orders.append("c");
    orders.summary = Map.of("flink.job-id", "j", "flink.max-committed-checkpoint-id", "7");
    orders.append("d");
    orders.summary = Map.of("kafka.connect.offsets.control.group", "{\"0\":5}");
    orders.append("e");

    assertThat(orders.restore(good).note).contains("4 streaming sinks");

    assertThat(newest("spark.sql.streaming.queryId", "q")).containsAllEntriesOf(epochThree);
    assertThat(newest("spark.sql.streaming.queryId", "late"))
        .containsAllEntriesOf(spark("late", -1));
    assertThat(newest("flink.job-id", "j"))
        .containsEntry("flink.max-committed-checkpoint-id", "-1");
    assertThat(table.currentSnapshot().summary())
        .containsEntry("kafka.connect.offsets.control.group", "{}")
        .containsEntry("total-records", "1");
    assertThat(orders.rows()).containsExactly("a");
    assertThat(orders.restore(good).change).isEqualTo("nothing");
  }

  @Test
  void positionThatAnExpiryCarriedForwardGoesBackIfItIsLaterThanTheRows() {
    long good = orders.append("a");
    table.manageSnapshots().createTag("good", good).commit();
    orders.summary = spark("q", 4);
    orders.append("b");
    orders.summary = Map.of();
    orders.append("c");
    orders.lake.guard.expireSnapshots(
        FakeLake.id(table.name()), expiry -> expiry.expireOlderThan(Long.MAX_VALUE));
    assertThat(newest("spark.sql.streaming.queryId", "q")).containsAllEntriesOf(spark("q", 4));

    orders.restore(good);

    assertThat(newest("spark.sql.streaming.queryId", "q")).containsAllEntriesOf(spark("q", -1));
  }

  private static Map<String, String> spark(String query, int epoch) {
    return Map.of("spark.sql.streaming.queryId", query, "spark.sql.streaming.epochId", "" + epoch);
  }

  private Map<String, String> newest(String key, String value) {
    return RestorePlanner.ancestors(table.currentSnapshot(), orders.metadata()).stream()
        .map(Snapshot::summary)
        .filter(summary -> value.equals(summary.get(key)))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void mainMovesBackWhereNoSnapshotCanRecordTheDifference() {
    Map<String, Consumer<Orders>> accidents =
        Map.of(
            "has delete files",
            other -> other.deleteRowsOf("a"),
            "not an ancestor",
            other -> other.replace(FakeLake.SCHEMA, "x"),
            "lacks a manifest",
            other -> {
              other.append("x");
              other.lake.storage.deleteFile(other.table.currentSnapshot().manifestListLocation());
            },
            "Google manages",
            other -> {
              other
                  .table
                  .updateProperties()
                  .set("gcp.biglake.table-management.enabled", "true")
                  .commit();
              other.delete("a");
            });
    accidents.forEach(
        (reason, accident) -> {
          Orders other = new Orders();
          long good = other.append("a");
          accident.accept(other);

          assertThat(other.restore(good).note).contains(reason, "needs a new checkpoint");

          assertThat(other.head()).isEqualTo(good);
          assertThat(other.table.refs()).containsOnlyKeys("main");
        });
  }

  @Test
  void stateBehindAGapStillComesBackInANewSnapshot() {
    long good = orders.append("a");
    long expired = orders.append("b");
    long head = orders.delete("a");
    table.expireSnapshots().expireSnapshotId(expired).commit();

    orders.restore(good);

    assertThat(table.currentSnapshot().parentId()).isEqualTo(head);
    assertThat(orders.rows()).containsExactly("a");
  }

  @Test
  void filesOfAPartitionColumnThatGoesAreRemoved() {
    long good = orders.append("a");
    table.updateSchema().addColumn("day", Types.StringType.get()).commit();
    table.updateSpec().addField("day").commit();
    long bad = orders.append("day=mon/b");

    Result result = orders.restore(good);

    assertThat(table.currentSnapshot().parentId()).isEqualTo(bad);
    assertThat(orders.rows()).containsExactly("a");
    orders.run(result.undo);
    assertThat(table.newScan().filter(Expressions.equal("day", "mon")).planFiles()).hasSize(2);
    assertThat(table.newScan().filter(Expressions.equal("day", "tue")).planFiles()).hasSize(1);
  }

  @Test
  void restoreDoesNotPassOverACommitThatItDidNotSee() {
    List<Consumer<Orders>> others =
        List.of(
            other -> other.append("late"),
            other -> other.table.updateSchema().addColumn("late", Types.LongType.get()).commit(),
            other -> other.table.updateSpec().addField("id").commit(),
            other -> other.table.replaceSortOrder().asc("id").commit(),
            other -> other.table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit());
    for (Consumer<Orders> other : others) {
      Orders raced = new Orders();
      long good = raced.append("a");
      raced.delete("a");
      raced.lake.calls.before("commit ", () -> other.accept(raced));

      assertThatThrownBy(() -> raced.restore(good))
          .hasMessageContainingAll("RESTORE_CONFLICT", "Nothing was changed");

      assertThat(raced.rows()).doesNotContain("a");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void fileThatARunningExpiryDeletesAfterTheCheckComesBackOrFailsTheRestore(boolean softDeleted) {
    RestorePoint good = RestorePoint.version("" + orders.append("a"));
    orders.delete("a");
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).cleanExpiredFiles(false).commit();
    String file = lake.data(orders.name, "a");
    lake.calls.before(
        "commit ",
        () -> {
          lake.storage.deleteFile(file);
          lake.storage.expireSoftDeleted(softDeleted ? "nothing" : file);
        });

    Throwable failure =
        catchThrowable(() -> lake.guard.restoreExpired(FakeLake.id(orders.name), good, false));

    if (softDeleted) {
      assertThat(failure).isNull();
      assertThat(lake.files(orders.name)).contains(file);
    } else {
      assertThat(failure).hasMessageContainingAll("RECOVERY_INCOMPLETE", "was committed", file);
    }
  }

  @Test
  void manifestThatIsDeletedAfterTheCheckIsExplained() {
    long good = orders.append("a");
    orders.delete("a");
    String manifest = table.snapshot(good).dataManifests(lake.storage).get(0).path();
    lake.calls.before("put ", () -> lake.storage.deleteFile(manifest));

    assertThatThrownBy(() -> orders.restore(good))
        .hasMessageContainingAll("TABLE_UNREADABLE", "No commit was made");
  }

  @Test
  void restoreThatIsKilledAtAnyWriteIsFinishedByTheSameStatement() {
    long good = orders.append("a", "b");
    orders.overwrite(List.of("a"), List.of("x"));
    for (int write = 1; !orders.rows().contains("a"); write++) {
      AtomicInteger left = new AtomicInteger(write);
      Runnable kill =
          () -> {
            if (left.decrementAndGet() <= 0) {
              throw new ServiceUnavailableException("killed");
            }
          };
      lake.calls.after("put ", kill);
      lake.calls.after("commit ", kill);
      assertThatThrownBy(() -> orders.restore(good)).hasStackTraceContaining("killed");
      lake.forgetCalls();
    }

    assertThat(orders.restore(good).change).isEqualTo("nothing");
    assertThat(orders.rows()).containsExactly("a", "b");
  }
}
