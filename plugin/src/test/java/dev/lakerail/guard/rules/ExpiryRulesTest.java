package dev.lakerail.guard.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpiryRulesTest {
  private static final Duration WEEK = Duration.ofDays(7);

  private final Timeline history = new Timeline(Map.of());

  @Test
  void ageCountsFromWhenASnapshotStoppedBeingCurrent() {
    history.write().days(30).write();

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(2L);
    assertThat(history.days(999).expire(WEEK, null)).containsExactly(2L);
  }

  @Test
  void nothingToExpireIsNothingToCommit() {
    assertThat(ExpiryRules.expire(history.table, WEEK, null, history.clock.now()).changes())
        .isEmpty();
    history.write().write();
    assertThat(ExpiryRules.expire(history.table, WEEK, null, history.clock.now()).changes())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"30, , 2", "1, , 1", "30, P1D, 1", "1, P30D, 2", "30, PT0S, 1"})
  void tablesOwnAgeBeatsTheDefaultAndRetainBeatsBoth(int ownDays, Duration retain, int kept) {
    Timeline own =
        new Timeline(Map.of(TableProperties.MAX_SNAPSHOT_AGE_MS, Long.toString(millis(ownDays))));

    assertThat(own.write().write().days(ownDays > 7 ? 10 : 3).expire(WEEK, retain)).hasSize(kept);
  }

  @Test
  void retainOfZeroLeavesOnlyTheCurrentSnapshotAtOnce() {
    assertThat(history.write().write().stage().expire(WEEK, Duration.ZERO)).containsExactly(2L);
  }

  @Test
  void tablesMinimumNumberOfSnapshotsStays() {
    Timeline own = new Timeline(Map.of(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "2"));

    assertThat(own.write().write().write().days(30).expire(WEEK, Duration.ZERO))
        .containsExactly(2L, 3L);
  }

  @Test
  void branchesOwnAgeAndMinimumBeatTheDefault() {
    history
        .write()
        .ref("long", SnapshotRef.branchBuilder(1).maxSnapshotAgeMs(millis(30)))
        .write("long")
        .write("long")
        .ref("short", SnapshotRef.branchBuilder(1).maxSnapshotAgeMs(millis(1)))
        .write("short")
        .write("short")
        .ref("few", SnapshotRef.branchBuilder(1).minSnapshotsToKeep(2))
        .write("few")
        .write("few")
        .write("few");

    assertThat(history.days(2).expire(WEEK, null)).containsExactly(1L, 2L, 3L, 5L, 6L, 7L, 8L);
    assertThat(history.days(8).expire(WEEK, null)).containsExactly(1L, 2L, 3L, 5L, 7L, 8L);
    assertThat(history.days(30).expire(WEEK, null)).containsExactly(1L, 3L, 5L, 7L, 8L);
  }

  @Test
  void tagsAndHeadsOfBranchesStayUntilTheirOwnAgeIsOver() {
    history
        .write()
        .write()
        .write()
        .write()
        .write()
        .ref("tag", SnapshotRef.tagBuilder(1))
        .ref("brief_tag", SnapshotRef.tagBuilder(2).maxRefAgeMs(millis(30)))
        .ref("branch", SnapshotRef.branchBuilder(3))
        .ref("brief_branch", SnapshotRef.branchBuilder(4).maxRefAgeMs(millis(30)))
        .ref("main", SnapshotRef.branchBuilder(5).maxRefAgeMs(millis(30)));

    assertThat(history.days(29).expire(WEEK, Duration.ZERO)).hasSize(5);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(1L, 3L, 5L);
    assertThat(history.table.refs()).containsOnlyKeys("tag", "branch", "main");
  }

  @Test
  void snapshotThatWasRolledBackFromCountsFromTheRollback() {
    history.write().write().days(30).makeCurrent(1);

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(1L);
  }

  @Test
  void snapshotThatWasRolledBackToCountsFromItsLastTimeAsCurrent() {
    history.write().write().write().days(30).makeCurrent(1).days(30).makeCurrent(3);

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 3L);
    assertThat(history.days(1).expire(WEEK.plusHours(1), null))
        .as("after the log has lost entries")
        .containsExactly(1L, 3L);
    assertThat(history.days(1).expire(WEEK, null)).containsExactly(3L);
  }

  @Test
  void mainsOwnLongerRetentionAlsoKeepsWhatItWasRolledBackFrom() {
    history
        .write()
        .ref("main", SnapshotRef.branchBuilder(1).maxSnapshotAgeMs(millis(30)))
        .write()
        .makeCurrent(1);

    assertThat(history.days(29).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(1L);
  }

  @Test
  void replacedSnapshotCountsFromTheReplace() {
    history.write().days(30).replace().write();

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(2L);
  }

  @Test
  void snapshotThatWasReplacedByNoRowsCountsFromTheReplace() {
    history.write().days(30).replace();

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L);
    assertThat(history.days(2).expire(WEEK, null)).isEmpty();
  }

  @Test
  void stagedSnapshotCountsFromItsMaking() {
    history.write().days(30).stage();

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(1L);
  }

  @Test
  void snapshotOnABranchCountsFromItsSuccessor() {
    history.write("audit").days(30).write("audit");

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(2L);
  }

  @Test
  void snapshotThatWasCutFromTheLogCountsFromWhereTheLogStarts() {
    history.write().days(30).write().write().remove(2);

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 3L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(3L);
  }

  @Test
  void replacedSnapshotThatWasCutFromTheLogStays() {
    history.write().days(30).replace().write().replace().remove(2);

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L);
    assertThat(history.days(2).expire(WEEK, null)).isEmpty();
  }

  @Test
  void tagCountsFromWhenItsSnapshotStoppedBeingCurrentThoughNightlyExpiriesCutTheLog() {
    history.write().days(40).ref("x", SnapshotRef.tagBuilder(1).maxRefAgeMs(millis(30)));
    history.days(1).expire(WEEK, null);

    for (int day = 1; day <= 30; day++) {
      assertThat(history.write().days(1).expire(WEEK, null)).as("day %d", day).contains(1L);
    }

    assertThat(history.write().days(1).expire(WEEK, null)).doesNotContain(1L);
    assertThat(history.table.properties()).doesNotContainKey(RefAges.PROPERTY);
  }

  @Test
  void branchWithALongRetentionStillLosesSnapshotsWhileMainsLogMovesOn() {
    history.write().ref("b", SnapshotRef.branchBuilder(1).maxSnapshotAgeMs(millis(20)));
    history.write("b").write("b");

    for (int day = 1; day <= 21; day++) {
      history.write().days(1).expire(WEEK, null);
    }

    assertThat(history.expire(WEEK, null)).contains(3L).doesNotContain(1L, 2L);
  }

  @Test
  void writerWhoseClockIsBehindDoesNotAgeTheStateThatItOverwrote() {
    history.write().days(30).writerLag = Duration.ofDays(8);
    history.write();

    assertThat(history.days(6).expire(WEEK, null)).containsExactly(1L, 2L);
    assertThat(history.days(2).expire(WEEK, null)).containsExactly(2L);
  }

  @Test
  void retainOfZeroAlsoExpiresWhatSeemsToLieAhead() {
    history.write().write();

    assertThat(
            ExpiryRules.expire(
                    history.table, WEEK, Duration.ZERO, history.clock.now().minusSeconds(2))
                .snapshots())
        .hasSize(1);
  }

  @Test
  void everyStateThatWasCurrentWithinTheRetentionStays() {
    int expired = 0;
    for (int seed = 0; seed < 40; seed++) {
      Random random = new Random(seed);
      Timeline table = new Timeline(Map.of());
      Map<Long, Instant> lastCurrent = new HashMap<>();
      for (int step = 0; step < 25; step++) {
        table.clock.sleep(Duration.ofHours(1 + random.nextInt(random.nextInt(4) == 0 ? 300 : 30)));
        Instant now = table.clock.now();
        Stream.ofNullable(table.table.currentSnapshot())
            .forEach(current -> lastCurrent.put(current.snapshotId(), now));
        change(table, random);
        if (random.nextInt(3) == 0) {
          TableMetadata before = table.table;
          List<Long> kept = table.expire(WEEK, null);

          assertThat(kept)
              .as("seed %d, step %d", seed, step)
              .containsAll(
                  Maps.filterEntries(
                          lastCurrent,
                          last ->
                              before.snapshot(last.getKey()) != null
                                  && last.getValue().plus(WEEK).isAfter(now))
                      .keySet());
          assertThat(table.table.refs()).isEqualTo(before.refs());
          expired += before.snapshots().size() - kept.size();
        }
      }
    }
    assertThat(expired).isGreaterThan(100);
  }

  private static void change(Timeline table, Random random) {
    List<Snapshot> snapshots = table.table.snapshots();
    long any =
        snapshots.isEmpty() ? 0 : snapshots.get(random.nextInt(snapshots.size())).snapshotId();
    switch (snapshots.isEmpty() ? -1 : random.nextInt(12)) {
      case 0:
      case 1:
        table.makeCurrent(any);
        break;
      case 2:
        table.replace();
        break;
      case 3:
        table.stage();
        break;
      case 4:
        table.ref("tag", SnapshotRef.tagBuilder(any));
        break;
      case 5:
        table.ref("side", SnapshotRef.branchBuilder(any).maxSnapshotAgeMs(1L));
        break;
      case 6:
        table.write("side");
        break;
      case 7:
        if (table.table.refs().values().stream().noneMatch(ref -> ref.snapshotId() == any)) {
          table.remove(any);
        }
        break;
      default:
        table.write();
    }
  }

  private static long millis(int days) {
    return Duration.ofDays(days).toMillis();
  }
}
