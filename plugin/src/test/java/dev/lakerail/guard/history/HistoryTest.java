package dev.lakerail.guard.history;

import static dev.lakerail.guard.history.Commits.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.junit.jupiter.api.Test;

class HistoryTest {
  private static final Instant NOW = time(100);

  private final Commits table = new Commits(Map.of());

  @Test
  void everyChangeOfStateHasARowAndOtherCommitsHaveNone() {
    table.append(11, 1);
    table.addColumn("note");
    table.change(builder -> builder.setProperties(Map.of("owner", "me")));
    table.write(12, "replace", 1, "main", time(4));
    table.replace(13);
    table.apply(new RestoreCommit(table.current, table.history().at(time(4), NOW), null));

    List<List<Object>> rows = table.history().rows();

    assertThat(rows)
        .extracting(row -> row.subList(0, 4))
        .containsExactly(
            List.of(time(6), 12L, "restore", 1L),
            List.of(time(5), 13L, "replace table", 1L),
            List.of(time(4), 12L, "rewrite", 1L),
            List.of(time(2), 11L, "alter", 1L),
            List.of(time(1), 11L, "append", 1L),
            Arrays.asList(time(0), null, "create", 0L));
    assertThat(rows)
        .extracting(row -> row.get(5))
        .containsExactly(null, "app-13", "app-12", null, "app-11", null);
    assertThat(rows.get(0).get(4))
        .isEqualTo(
            "from 1 to 1 record; dropped column wrong; added columns id, day, note; partitioned by"
                + " day; sorted by id ASC");
    assertThat(rows.get(3).subList(4, 7))
        .containsExactly(
            "added column note",
            null,
            "RESTORE TABLE lake.sales.orders TO TIMESTAMP AS OF '2020-01-01 00:00:02.000 UTC'");
  }

  @Test
  void timeGivesTheLastStateAtOrBeforeIt() {
    table.append(11, 1);
    table.addColumn("note");
    table.append(12, 2);
    History history = table.history();

    assertThat(history.at(time(1).minusMillis(1), NOW).snapshot).isNull();
    assertThat(history.at(time(1), NOW).schema.findField("note")).isNull();
    assertThat(history.at(time(3).minusMillis(1), NOW).snapshotId()).isEqualTo(11);
    assertThat(history.at(time(3).minusMillis(1), NOW).schema.findField("note")).isNotNull();
    assertThat(history.at(NOW, NOW).snapshotId()).isEqualTo(12);
  }

  @Test
  void commitsWithEqualOrFallingClocksEachKeepATimeOfTheirOwn() {
    table.write(11, "append", 1, "main", time(9));
    table.write(12, "append", 2, "main", time(9));
    table.write(13, "append", 3, "main", time(5));
    History history = table.history();

    assertThat(history.rows())
        .hasSize(4)
        .allSatisfy(
            row ->
                assertThat(history.at((Instant) row.get(0), time(6)).snapshotId())
                    .isEqualTo(row.get(1)));
  }

  @Test
  void expiredStateHasNoStatementAndIsRefusedWithTheRange() {
    table.append(11, 1);
    table.append(12, 2);
    table.change(builder -> builder.removeSnapshots(List.of(11L)));
    History history = table.history();

    assertThat(history.rows())
        .extracting(row -> row.get(6) != null)
        .containsExactly(true, false, true);
    String range = "any time from '2020-01-01 00:00:02.000 UTC' until now";
    assertThatThrownBy(() -> history.at(time(1), NOW))
        .hasMessageContainingAll("snapshot 11 has expired", range);
    assertThatThrownBy(() -> history.atVersion("11")).hasMessageContaining(range);
    assertThatThrownBy(() -> history.at(time(-1), NOW))
        .hasMessageContainingAll("history starts later", range);
    assertThatThrownBy(() -> history.at(time(101), NOW)).hasMessageContainingAll("future", range);
    assertThatThrownBy(() -> history.atVersion("nope"))
        .hasMessageContainingAll("it has: main", range);
  }

  @Test
  void snapshotLogServesBeforeTheMetadataLogStarts() {
    Commits capped = new Commits(Map.of("write.metadata.previous-versions-max", "1"));
    capped.append(11, 1);
    capped.append(12, 2);
    capped.replace(13);
    capped.append(14, 2);

    assertThat(capped.history().rows())
        .extracting(row -> row.get(2))
        .containsExactly("append", "replace table", "append", "append");
    capped.apply(new RestoreCommit(capped.current, capped.history().at(time(1), NOW), 0));
    assertThat(capped.current.currentSnapshot().snapshotId()).isEqualTo(11);
    assertThat(capped.current.schema().sameSchema(Commits.ORDERS)).isTrue();
    assertThat(capped.current.spec().isPartitioned()).isTrue();
  }

  @Test
  void lostFileOfAnExpiredSnapshotIsNotMistakenForTheStateBeforeIt() {
    table.append(11, 1);
    table.append(12, 2);
    table.append(13, 3);
    table.loseFile(2);
    assertThat(table.history().at(time(2), NOW).snapshotId()).isEqualTo(12);

    table.change(builder -> builder.removeSnapshots(List.of(12L)));

    assertThatThrownBy(() -> table.history().at(time(2), NOW))
        .hasMessageContaining("neither a metadata file nor a snapshot");
  }

  @Test
  void versionHasItsOwnSchemaAndTheLayoutThatItWasWrittenUnder() {
    table.append(11, 1);
    table.write(21, "append", 2, "audit", time(2));
    table.addColumn("note");
    table.replace(12);

    for (String version : List.of("11", "audit")) {
      TableState state = table.history().atVersion(version);
      assertThat(state.snapshotId()).isEqualTo(version.equals("11") ? 11 : 21);
      assertThat(state.schema.sameSchema(Commits.ORDERS)).isTrue();
      assertThat(state.spec.isPartitioned()).isTrue();
      assertThat(state.order.isSorted()).isTrue();
    }
  }

  @Test
  void restoreToAnyStateKeepsTheRestAndCanBeUndone() {
    table.append(11, 1);
    table.change(builder -> builder.setRef("v1", SnapshotRef.tagBuilder(11).build()));
    table.addColumn("note");
    table.replace(12);
    TableMetadata before = table.current;

    for (TableState state : List.copyOf(table.files.values())) {
      table.apply(new RestoreCommit(table.current, state, null));
      assertThat(TableState.of(table.current).isSameAs(state)).isTrue();
      assertThat(new RestoreCommit(table.current, state, null).updates()).isEmpty();
      assertThat(table.current.snapshots()).isEqualTo(before.snapshots());
      assertThat(table.current.ref("v1")).isEqualTo(before.ref("v1"));
    }
    assertThat(TableState.of(table.current).isSameAs(TableState.of(before))).isTrue();
  }

  @Test
  void restoreDoesNotPassOverACommitThatItDidNotSee() {
    List<Consumer<Commits>> others =
        List.of(
            other -> other.append(99, 9),
            other -> other.addColumn("late"),
            other ->
                other.change(next -> next.setDefaultPartitionSpec(PartitionSpec.unpartitioned())),
            other -> other.change(next -> next.setDefaultSortOrder(SortOrder.unsorted())));
    for (Consumer<Commits> other : others) {
      for (boolean empty : List.of(true, false)) {
        Commits raced = new Commits(Map.of());
        raced.addColumn("note");
        if (!empty) {
          raced.append(11, 1);
        }
        RestoreCommit commit =
            new RestoreCommit(raced.current, raced.history().at(time(0), NOW), null);
        other.accept(raced);
        assertThatThrownBy(() -> raced.apply(commit)).isInstanceOf(CommitFailedException.class);
      }
    }
  }
}
