package dev.lakerail.guard.history;

import static dev.lakerail.guard.history.Commits.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HistoryTest {
  private final Commits table = new Commits(Map.of());

  @Test
  void everyChangeOfStateHasARowAndOtherCommitsHaveNone() {
    table.append(11, 1);
    table.addColumn("note");
    table.change(builder -> builder.setProperties(Map.of("owner", "me")));
    table.write(12, "replace", 1, "main", time(4));
    table.replace(13);
    table.rollBack(table.at(time(4)), null);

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

    assertThat(table.at(time(1).minusMillis(1)).snapshot).isNull();
    assertThat(table.at(time(1)).schema.findField("note")).isNull();
    assertThat(table.at(time(3).minusMillis(1)).snapshotId()).isEqualTo(11);
    assertThat(table.at(time(3).minusMillis(1)).schema.findField("note")).isNotNull();
    assertThat(table.at(time(100)).snapshotId()).isEqualTo(12);
  }

  @Test
  void rowsOfATimeGoByTheSnapshotLogThoughTheServiceStampsCommitsLater() {
    table.delayMillis = 350;
    table.append(11, 1);
    table.addColumn("note");
    // Made before the service stamped the commit ahead of it.
    Instant early = time(2).plusMillis(200);
    table.write(12, "append", 2, "main", early);
    table.append(13, 3);

    for (int lost : List.of(0, 1, 3)) {
      table.loseFile(lost);
      assertThat(table.at(time(1)).snapshotId()).isEqualTo(11);
      assertThat(table.at(early.minusMillis(1)).snapshotId()).isEqualTo(11);
      assertThat(table.at(early).snapshotId()).isEqualTo(12);
      assertThat(table.at(time(4).minusMillis(1)).snapshotId()).isEqualTo(12);
      assertThat(table.at(time(4)).snapshotId()).isEqualTo(13);
    }
    assertThat(table.history().rows())
        .extracting(row -> row.get(0))
        .containsExactly(time(4), early, early.minusMillis(1), time(1));
  }

  @Test
  void stateThatNoTimeReachesIsRestoredByItsVersion() {
    table.write(11, "append", 1, "main", time(9));
    table.write(12, "append", 2, "main", time(9));
    table.write(13, "append", 3, "main", time(5));

    for (List<Object> row : table.history().rows().subList(0, 3)) {
      if (table.at((Instant) row.get(0)).snapshotId().equals(row.get(1))) {
        assertThat(row.get(6)).asString().endsWith(Timestamps.format((Instant) row.get(0)) + "'");
      } else {
        assertThat(row.get(6)).asString().endsWith("VERSION AS OF " + row.get(1));
      }
    }
    assertThat(table.history().rows().subList(1, 3))
        .anyMatch(row -> row.get(6).toString().contains("VERSION"));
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
    assertThatThrownBy(() -> table.at(time(1)))
        .hasMessageContainingAll(
            "snapshot 11 has expired", "00:00:01.000 UTC' FROM STORAGE", range);
    assertThatThrownBy(() -> table.state(RestorePoint.version("11"))).hasMessageContaining(range);
    assertThatThrownBy(() -> table.at(time(-1)))
        .hasMessageContainingAll("history starts later", range)
        .hasMessageNotContaining("FROM STORAGE");
    assertThatThrownBy(() -> history.refuseIfFuture(RestorePoint.time(time(101)), time(100)))
        .hasMessageContainingAll("future", range);
    assertThatThrownBy(() -> table.state(RestorePoint.version("nope")))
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
    capped.rollBack(capped.at(time(1)), 0);
    assertThat(capped.current.currentSnapshot().snapshotId()).isEqualTo(11);
    assertThat(capped.current.schema().sameSchema(Commits.ORDERS)).isTrue();
    assertThat(capped.current.spec().isPartitioned()).isTrue();
  }

  @Test
  void timeInAGapIsRefusedAndAKeptSnapshotHasItsOwnTime() {
    Commits thinned = new Commits(Map.of("write.metadata.previous-versions-max", "1"));
    LongStream.rangeClosed(1, 5).forEach(commit -> thinned.append(10 + commit, commit));
    thinned.change(builder -> builder.removeSnapshots(List.of(12L, 14L)));

    assertThat(thinned.history().rows())
        .extracting(row -> row.get(1))
        .containsExactly(15L, 13L, 11L);
    assertThat(thinned.at(time(3)).snapshotId()).isEqualTo(13);
    assertThatThrownBy(() -> thinned.at(time(2)))
        .hasMessageContaining(
            "version 11 of '2020-01-01 00:00:01.000 UTC' and version 13 of '2020-01-01 00:00:03.000"
                + " UTC'");
  }

  @Test
  void lostFileOfAnExpiredSnapshotIsNotMistakenForTheStateBeforeIt() {
    table.append(11, 1);
    table.append(12, 2);
    table.append(13, 3);
    table.loseFile(2);
    assertThat(table.at(time(2)).snapshotId()).isEqualTo(12);

    table.change(builder -> builder.removeSnapshots(List.of(12L)));

    assertThatThrownBy(() -> table.at(time(2)))
        .hasMessageContaining("neither a metadata file nor a snapshot");
  }

  @Test
  void versionHasItsOwnSchemaAndTheLayoutThatItWasWrittenUnder() {
    table.append(11, 1);
    table.write(21, "append", 2, "audit", time(2));
    table.addColumn("note");
    table.replace(12);

    for (String version : List.of("11", "audit")) {
      TableState state = table.state(RestorePoint.version(version));
      assertThat(state.snapshotId()).isEqualTo(version.equals("11") ? 11 : 21);
      assertThat(state.schema.sameSchema(Commits.ORDERS)).isTrue();
      assertThat(state.spec.isPartitioned()).isTrue();
      assertThat(state.order.isSorted()).isTrue();
    }
  }
}
