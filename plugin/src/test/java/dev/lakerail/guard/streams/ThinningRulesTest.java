package dev.lakerail.guard.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.rules.Timeline;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.Test;

class ThinningRulesTest {
  private static final int BUDGET = 22_000;
  private static final Duration DAY = Duration.ofDays(1);
  private static final Map<String, String> ROWS = Map.of("total-records", "100");

  private final Timeline history = timeline(Map.of());
  private List<MetadataUpdate> pending = List.of();

  private static Timeline timeline(Map<String, String> properties) {
    Timeline timeline =
        new Timeline(
            RESTUtil.merge(
                properties, Map.of(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "3")));
    timeline.summary = ROWS;
    return timeline;
  }

  @Test
  void streamKeepsItsNewestCommitsWithNoGapAndAStateOfEachHourOfTheRetention() {
    stream(history, 400);
    List<Long> kept = thin(history);

    assertThat(MetadataSize.of(history.table)).isLessThanOrEqualTo(BUDGET * 3 / 4);
    assertThat(SnapshotUtil.ancestorIds(history.table.currentSnapshot(), history.table::snapshot))
        .hasSizeBetween(30, 50);
    Instant now = history.clock.now();
    assertThat(
            history.table.snapshots().stream()
                .map(snapshot -> snapshot.timestampMillis() / 3_600_000))
        .containsAll(
            LongStream.rangeClosed(0, 24)
                .mapToObj(hours -> now.getEpochSecond() / 3600 - hours)
                .collect(Collectors.toList()));
    assertThat(kept).as("of the 40 hours, those before the retention").allMatch(id -> id > 140);
  }

  @Test
  void defaultBudgetHoldsEachHourOfAWeekOfSparksSnapshots() {
    long now = System.currentTimeMillis();
    int commits = 8 * 24 * 60;
    TableMetadata.Builder week = TableMetadata.buildFrom(history.table);
    for (int id = 1; id <= commits; id++) {
      ObjectNode json =
          JsonUtil.mapper()
              .createObjectNode()
              .put("snapshot-id", id)
              .put("parent-snapshot-id", id - 1)
              .put("sequence-number", id)
              .put("timestamp-ms", now - (commits - id) * 60_000L)
              .put("manifest-list", "list");
      json.putObject("summary").put("operation", "append").put("padding", "x".repeat(830));
      week.setBranchSnapshot(SnapshotParser.fromJson(json.toString()), "main");
    }

    TableMetadata thinned =
        new ThinningRules(week.discardChanges().build(), 800_000)
            .plan(
                Instant.ofEpochMilli(now).minus(Duration.ofDays(7)),
                pending,
                snapshot -> Set.of(0));

    assertThat(
            thinned.snapshots().stream()
                .map(snapshot -> snapshot.timestampMillis() / 3_600_000)
                .distinct()
                .count())
        .isBetween(169L, 170L);
  }

  @Test
  void hoursThatAreTooManyAreThinnedEvenly() {
    history.summary = Map.of("padding", "x".repeat(250));
    stream(history, 400);
    List<Long> kept = thin(history);

    assertThat(MetadataSize.of(history.table)).isLessThanOrEqualTo(BUDGET * 3 / 4);
    assertThat(kept.get(0)).isLessThan(200);
    for (int i = 1; i < kept.size(); i++) {
      assertThat(kept.get(i) - kept.get(i - 1))
          .as("a gap, in tenths of an hour")
          .isLessThanOrEqualTo(40);
    }
  }

  @Test
  void refsAndTheTablesMinimumStayWhateverTheyCost() {
    Timeline own = timeline(Map.of(TableProperties.MIN_SNAPSHOTS_TO_KEEP, "90"));
    own.write()
        .write()
        .write()
        .ref("tag", SnapshotRef.tagBuilder(1).maxRefAgeMs(1L))
        .ref("side", SnapshotRef.branchBuilder(3).minSnapshotsToKeep(2))
        .days(30);
    stream(own, 150);

    assertThat(thin(own))
        .contains(1L, 2L, 3L)
        .containsAll(LongStream.rangeClosed(64, 153).boxed().collect(Collectors.toList()))
        .doesNotContain(5L);
    assertThat(own.table.refs()).containsOnlyKeys("main", "tag", "side");
  }

  @Test
  void statesBeforeABigDeleteAReplaceAndARollbackAndStagedWritesStay() {
    stream(history, 2);
    history.summary = Map.of("total-records", "100", "deleted-records", "51");
    history.write();
    history.summary = Map.of("total-records", "100", "deleted-records", "50");
    history.write().write().write().replace().write();
    history.summary = Map.of("wap.id", "audit");
    history.stage();
    history.summary = ROWS;
    history.write().write().write().makeCurrent(9);
    stream(history, 200);

    assertThat(thin(history)).contains(2L, 6L, 8L).doesNotContain(1L, 4L, 5L);
    stream(history, 60);
    assertThat(thin(history)).as("past the retention").doesNotContain(2L, 6L, 8L);
  }

  @Test
  void stateThatARollbackLeftStays() {
    history.write().write().write().makeCurrent(1);
    stream(history, 60);

    assertThat(thin(history)).contains(3L).doesNotContain(2L);
  }

  @Test
  void stateThatWasCurrentForLongCountsFromItsEnd() {
    history.write().days(30);
    stream(history, 200);

    assertThat(thin(history)).contains(1L);
  }

  @Test
  void targetOfAWaitingRestoreStays() {
    stream(history, 60);
    pending = TableMetadata.buildFrom(history.table).setBranchSnapshot(3, "main").build().changes();

    assertThat(thin(history)).contains(3L).doesNotContain(2L, 4L);
  }

  @Test
  void schemasGoOnlyWhereTheyFillTheFile() {
    history.write();
    addColumns(2);
    thin(history);
    assertThat(history.table.schemas()).hasSize(3);

    addColumns(30);
    thin(history);

    assertThat(history.table.schemasById())
        .as("the snapshot's, the last but one, and the current")
        .containsOnlyKeys(0, 31, 32);
  }

  @Test
  void specsThatNoManifestUsesGoWhereTheyFillTheFile() {
    history.write();
    for (int buckets = 1; buckets <= 40; buckets++) {
      PartitionSpec spec =
          PartitionSpec.builderFor(history.table.schema()).bucket("id", buckets).build();
      history.change(builder -> builder.setDefaultPartitionSpec(spec));
    }

    thin(history);

    assertThat(history.table.specsById()).containsOnlyKeys(0, 40);
  }

  private void addColumns(int count) {
    for (int i = 0; i < count; i++) {
      List<Types.NestedField> columns = new ArrayList<>(history.table.schema().columns());
      int id = columns.size() + 1;
      columns.add(Types.NestedField.optional(id, "c" + id, Types.LongType.get()));
      history.change(builder -> builder.setCurrentSchema(new Schema(columns), id));
    }
  }

  /** Ten commits an hour, thinned as a writer would. */
  private void stream(Timeline table, int commits) {
    for (int i = 0; i < commits; i++) {
      table.clock.sleep(Duration.ofMinutes(6));
      if (MetadataSize.of(table.write().table) > BUDGET) {
        thin(table);
      }
    }
  }

  private List<Long> thin(Timeline table) {
    return table.commit(
        new ThinningRules(table.table, BUDGET)
            .plan(table.clock.now().minus(DAY), pending, snapshot -> Set.of(0)));
  }
}
