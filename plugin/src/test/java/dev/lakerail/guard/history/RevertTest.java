package dev.lakerail.guard.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.history.Orders.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** What REVERT must do, and what it must refuse, in one table. */
class RevertTest {
  private final Orders orders = new Orders();
  private final Table table = orders.table;

  @Test
  void wrongAppendGoesPastLaterAppendsAndDeletesThatLeftItsFilesAlone() {
    orders.append("a", "b", "c");
    long bad = orders.append("x", "y");
    orders.append("d");
    orders.delete("a");
    orders.deleteRowsOf("b");
    table.rewriteManifests().clusterBy(file -> 0).commit();
    long before = orders.head();
    Result preview = orders.revert(bad, true);
    assertThat(orders.lake.calls.changes()).isEmpty();

    Result result = orders.revert(bad);

    assertThat(orders.rows()).containsExactly("b", "c", "d");
    assertThat(orders.tasks()).filteredOn(task -> !task.deletes().isEmpty()).hasSize(1);
    assertThat(table.currentSnapshot().parentId()).isEqualTo(before);
    assertThat(table.currentSnapshot().operation()).isEqualTo("overwrite");
    assertThat(result.change).isEqualTo(preview.change).isEqualTo("2 records removed");
    assertThat(result.records).isEqualTo(preview.records).isEqualTo(3L);
    assertThat(orders.history().get(0).get(2)).isEqualTo("revert");
    assertThat(orders.revert(bad).change).isEqualTo("nothing");

    orders.append("e");
    orders.run(result.undo);
    assertThat(orders.rows()).containsExactly("b", "c", "d", "e", "x", "y");
  }

  @Test
  void overwriteDeleteAndTruncateGoPastLaterAppends() {
    List<Function<Orders, Long>> accidents =
        List.of(
            other ->
                other.commit(
                    other
                        .table
                        .newOverwrite()
                        .overwriteByRowFilter(Expressions.alwaysTrue())
                        .addFile(other.file("x"))),
            other -> other.overwrite(List.of("a"), List.of("a-updated")),
            other ->
                other.commit(
                    other.table.newDelete().deleteFromRowFilter(Expressions.alwaysTrue())));
    for (Function<Orders, Long> accident : accidents) {
      Orders other = new Orders();
      other.append("a", "b");
      long bad = accident.apply(other);
      other.append("c");

      other.revert(bad);

      assertThat(other.rows()).containsExactly("a", "b", "c");
    }
  }

  @Test
  void refusalNamesTheCommitInTheWayAndARestoreThatWorks() {
    Map<String, Function<Orders, Long>> obstacles =
        Map.of(
            "might have changed the rows", other -> other.delete("b"),
            "removed or rewritten",
                other ->
                    other.commit(
                        other
                            .table
                            .newRewrite()
                            .deleteFile(other.file("x"))
                            .addFile(other.file("x2"))));
    obstacles.forEach(
        (why, obstacle) -> {
          Orders other = new Orders();
          other.append("a", "b");
          long bad = other.overwrite(List.of("a"), List.of("x"));
          long later = obstacle.apply(other);

          Throwable refusal = catchThrowable(() -> other.revert(bad));

          assertThat(refusal).hasMessageContainingAll("REVERT_REFUSED", why, "" + later);
          assertThat(other.lake.calls.changes()).isEmpty();
          other.run(refusal.getMessage());
          assertThat(other.rows()).containsExactly("a", "b");
        });
  }

  @Test
  void deleteFilesOnAFileConcernedRefuse() {
    long append = orders.append("a");
    long deletes = orders.deleteRowsOf("a");
    assertThatThrownBy(() -> orders.revert(append))
        .hasMessageContaining(deletes + " apply to a file that was added");
    assertThatThrownBy(() -> orders.revert(deletes)).hasMessageContaining("added delete files");

    long removal = orders.delete("a");
    assertThatThrownBy(() -> orders.revert(removal))
        .hasMessageContaining(deletes + " apply to a file that was removed");
  }

  @Test
  void fileThatIsMissingRefusesOnlyIfTheResultNeedsIt() {
    orders.append("a");
    long bad = orders.overwrite(List.of("a"), List.of("x"));
    orders.lake.storage.deleteFile(orders.lake.data(orders.name, "a"));
    assertThatThrownBy(() -> orders.revert(bad))
        .hasMessageContainingAll("TABLE_UNREADABLE", "/data/a");

    orders.file("a");
    orders.lake.storage.deleteFile(orders.lake.data(orders.name, "x"));
    orders.revert(bad);
    assertThat(orders.rows()).containsExactly("a");
  }

  @Test
  void commitCountsAgainOnceARestoreHasUndoneItsRevert() {
    orders.append("a");
    long bad = orders.append("x");
    long last = orders.append("b");
    orders.revert(bad);
    orders.restore(last);

    orders.revert(bad);

    assertThat(orders.rows()).containsExactly("a", "b");
  }

  @Test
  void sinkGoesBackOnlyIfItsLastBatchIsReverted() {
    List<Long> batches = new ArrayList<>();
    for (String epoch : List.of("0", "1", "2")) {
      orders.summary =
          Map.of("spark.sql.streaming.queryId", "q", "spark.sql.streaming.epochId", epoch);
      batches.add(orders.append("batch" + epoch));
    }

    orders.revert(batches.get(1));
    assertThat(table.currentSnapshot().summary()).doesNotContainKey("spark.sql.streaming.epochId");
    orders.revert(batches.get(2));
    assertThat(table.currentSnapshot().summary()).containsEntry("spark.sql.streaming.epochId", "0");
  }

  @Test
  void jobWhoseCommitsAreTheNewestIsUndoneWhateverItDid() {
    orders.append("a", "b");
    orders.summary = Map.of("trino_query_id", "bad");
    orders.deleteRowsOf("a");
    orders.replace(new Schema(Types.NestedField.optional(1, "wrong", Types.StringType.get())), "x");
    orders.replace(new Schema(Types.NestedField.optional(1, "worse", Types.StringType.get())), "y");
    orders.append("z");

    orders.revertJob("bad");

    assertThat(orders.rows()).containsExactly("a", "b");
    assertThat(orders.tasks()).allMatch(task -> task.deletes().isEmpty());
    assertThat(table.schema().sameSchema(FakeLake.SCHEMA)).isTrue();
    assertThat(orders.revertJob("bad").change).isEqualTo("nothing");
  }

  @Test
  void replaceWithNoRowsHasNoIdSoTheNoteGivesItsRestore() {
    orders.append("a");
    orders.replace(FakeLake.SCHEMA);
    orders.summary = Map.of("app-id", "bad");
    orders.append("x");

    String note = orders.revertJob("bad").note;

    assertThat(orders.rows()).isEmpty();
    orders.run(note);
    assertThat(orders.rows()).containsExactly("a");
  }

  @Test
  void stagedWriteIsTheJobsAfterAnotherHasPublishedIt() {
    orders.append("a");
    orders.commit(table.newAppend().appendFile(orders.file("x")).set("app-id", "bad").stageOnly());
    long staged = Iterables.getLast(table.snapshots()).snapshotId();
    orders.append("b");
    table.manageSnapshots().cherrypick(staged).commit();
    orders.append("c");

    orders.revertJob("bad");

    assertThat(orders.rows()).containsExactly("a", "b", "c");
  }

  @Test
  void sessionRevertsItsOwnCommitsOnceAndKeepsASchemaChange() {
    orders.append("a");
    orders.summary = Map.of("spark.app.id", FakeLake.ENGINE.applicationId());
    orders.append("x");
    table.updateSchema().addColumn("late", Types.LongType.get()).commit();
    orders.delete("a");

    assertThat(orders.revertJob("app-1").note).contains("stays: added column late");

    assertThat(orders.revertJob("app-1").change).isEqualTo("nothing");
    assertThat(orders.rows()).containsExactly("a");
    assertThat(table.schema().findField("late")).isNotNull();
  }

  @Test
  void jobWhoseCommitsHavePartlyExpiredIsRefused() {
    orders.append("a");
    orders.summary = Map.of("app-id", "bad");
    long first = orders.append("x");
    orders.summary = Map.of();
    for (String file : List.of("b", "c", "d")) {
      orders.append(file);
      table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(2).commit();
    }
    orders.summary = Map.of("app-id", "bad");
    orders.append("y");

    assertThatThrownBy(() -> orders.revertJob("bad"))
        .hasMessageContainingAll("an expiry has removed", "" + first);

    orders
        .metadata()
        .previousFiles()
        .forEach(entry -> orders.lake.storage.deleteFile(entry.file()));
    assertThat(orders.revertJob("bad").note).contains("If any was the job's, it stays.");
  }
}
