package dev.lakerail.guard.streams;

import static dev.lakerail.guard.streams.Writer.NAME;
import static dev.lakerail.guard.streams.Writer.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.rules.LostRefs;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What happens around the commits of a writer that uses Lakerail. */
class UpkeepTest {
  private static final String BUDGET = "lakerail.history.max-bytes";
  private static final Map<String, String> LARGE = Map.of("note", "x".repeat(45_000));

  private final FakeLake lake = FakeLake.withTwoTables();
  private final Writer writer = new Writer(lake);

  @BeforeEach
  void giveTheTableAnIdOfItsOwn() {
    lake.create(NAME);
    lake.forgetCalls();
  }

  @Test
  void writeBelowTheBudgetMakesNoOtherCall() {
    writer.append(Map.of());
    writer.append(batch("q", 0));

    assertThat(lake.calls.all()).containsExactly("commit s.t (1)", "commit s.t (2)");
    assertThat(CapturedLog.warnings()).isEmpty();
  }

  @Test
  void streamStaysUnderItsBudgetWithFewManifestsAndLosesNothing() {
    lake.settings.put(BUDGET, "60000");
    writer.append(batch("stopped", 7));
    lake.table(NAME)
        .manageSnapshots()
        .createTag("first", lake.metadata(NAME).currentSnapshot().snapshotId())
        .commit();

    for (int epoch = 0; epoch < 150; epoch++) {
      writer.append(batch("q", epoch));
      assertThat(MetadataSize.of(lake.metadata(NAME))).isLessThanOrEqualTo(60_000);
    }

    assertThat(writer.rows()).isEqualTo(151);
    assertThat(lake.metadata(NAME).currentSnapshot().allManifests(lake.storage))
        .hasSizeLessThan(20);
    assertThat(writer.epochOf("stopped")).contains("7");
    assertThat(writer.epochOf("q")).contains("149");
    assertThat(lake.metadata(NAME).refs()).containsKey("first");
    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(CapturedLog.verdicts()).hasSizeGreaterThan(1).containsOnly("thin lake.s.t: expired");
    assertThat(CapturedLog.warnings())
        .hasSize(2)
        .anyMatch(line -> line.contains("has thinned"))
        .anyMatch(line -> line.contains("trigger interval"));
  }

  @Test
  void tableThatAnotherClientFilledTakesAWrite() {
    fill();

    writer.append(LARGE);

    assertThat(writer.rows()).isEqualTo(22);
    assertThat(MetadataSize.of(lake.metadata(NAME))).isLessThan(800_000);
  }

  @Test
  void vacuumTakesWhatThinningFreedAndLeavesWhatItKept() {
    fill();
    List<Snapshot> before = lake.metadata(NAME).snapshots();
    writer.append(Map.of());
    TableMetadata thinned = lake.metadata(NAME);
    lake.clock.sleep(Duration.ofDays(4));

    lake.vacuum();

    assertThat(lake.metadata(NAME).snapshots())
        .hasSameSizeAs(thinned.snapshots())
        .hasSizeLessThan(15);
    for (Snapshot snapshot : before) {
      assertThat(lake.files(NAME).contains(snapshot.manifestListLocation()))
          .isEqualTo(thinned.snapshot(snapshot.snapshotId()) != null);
    }
    assertThat(writer.rows()).isEqualTo(22);
  }

  @Test
  void writeThatWouldNeverFitCostsNoHistory() {
    fill();

    assertThatThrownBy(
            () -> writer.table().updateProperties().set("big", "x".repeat(990_000)).commit())
        .hasMessageContainingAll("METADATA_TOO_LARGE", "Thinning cannot free enough");

    assertThat(lake.metadata(NAME).snapshots()).hasSize(21);
  }

  @Test
  void wideTableTakesAnyNumberOfNewColumns() {
    UpdateSchema wide = writer.table().updateSchema();
    IntStream.range(0, 1000)
        .forEach(i -> wide.addColumn("a_column_number_" + i, Types.StringType.get()));
    wide.commit();

    IntStream.range(0, 16)
        .forEach(
            i -> writer.table().updateSchema().addColumn("new" + i, Types.LongType.get()).commit());

    assertThat(lake.metadata(NAME).schema().columns()).hasSize(1017);
  }

  @ParameterizedTest
  @CsvSource({
    "table, gc.enabled, false, gc.enabled=false",
    "table, lakerail.vacuum, false, it has lakerail.vacuum=false",
    "table, gcp.biglake.table-management.enabled, true, Google's table management",
    "namespace, lakerail.vacuum, false, its namespace has",
    "catalog, lakerail.history.max-bytes, OFF, max-bytes is off",
    "catalog, lakerail.guard, off, guard is off"
  })
  void historyThatMayNotBeThinnedStaysAndTheRefusalSaysWhy(
      String level, String key, String value, String why) {
    if (level.equals("table")) {
      lake.table(NAME).updateProperties().set(key, value).commit();
    } else {
      (level.equals("namespace") ? lake.properties("s") : lake.settings).put(key, value);
    }
    fill();
    writer.append(Map.of());
    writer.append(Map.of());
    assertThat(lake.calls.named("load ")).as("looks at the table").hasSize(1);
    assertThat(CapturedLog.warnings()).singleElement().asString().contains(why);

    assertThatThrownBy(() -> writer.append(LARGE))
        .isInstanceOf(BadRequestException.class)
        .hasMessageContainingAll("METADATA_TOO_LARGE", why);

    assertThat(lake.metadata(NAME).snapshots()).hasSize(23);
  }

  @ParameterizedTest
  @CsvSource({
    "UNAVAILABLE, load s.t",
    "DENIED, read s",
    "UNAVAILABLE, commit s.t (2)",
    "ANSWER_LOST, commit s.t (2)",
    "DENIED, put "
  })
  void failureToThinNeitherFailsNorRepeatsTheWrite(Fault fault, String call) {
    writer.append(lake.table(NAME), batch("stopped", 7));
    fill();
    fault.injectAt(lake.calls, call);

    writer.append(Map.of());

    assertThat(writer.rows()).isEqualTo(23);
    assertThat(writer.epochOf("stopped")).contains("7");
    assertThat(CapturedLog.warnings()).hasSize(1);
  }

  @Test
  void rollbackJustBeforeTheThinningKeepsItsState() {
    long first = fill();
    lake.calls.before(
        "commit s.t (2)", () -> lake.table(NAME).manageSnapshots().rollbackTo(first).commit());

    writer.append(Map.of());

    assertThat(lake.metadata(NAME).currentSnapshot().snapshotId()).isEqualTo(first);
    assertThat(lake.metadata(NAME).snapshots()).hasSizeLessThan(15);
  }

  @Test
  void tagJustBeforeTheThinningHoldsItsFilesAndGetsTheWayBack() {
    fill();
    long third = lake.metadata(NAME).snapshots().get(2).snapshotId();
    lake.calls.before(
        "commit s.t (2)",
        () -> lake.table(NAME).manageSnapshots().createTag("late", third).commit());

    writer.append(Map.of());

    assertThat(lake.metadata(NAME).properties()).containsKey(LostRefs.PROPERTY);
    assertThat(CapturedLog.warnings())
        .anyMatch(line -> line.contains("late") && line.contains("register_table"));
  }

  @Test
  void streamWaitsOutTheDailyLimitAndABatchWriteFails() {
    Instant free = lake.clock.now().plus(Duration.ofHours(5));
    writer.beforeCommit =
        () -> {
          if (lake.clock.now().isBefore(free)) {
            throw new RESTException("%s", ErrorCode.QUOTA_EXHAUSTED.message("Spent."));
          }
        };

    assertThatThrownBy(() -> writer.append(Map.of())).hasMessageContaining("QUOTA_EXHAUSTED");
    writer.append(batch("q", 0));

    assertThat(writer.rows()).isEqualTo(1);
    assertThat(CapturedLog.warnings())
        .isNotEmpty()
        .allMatch(line -> line.contains("trigger interval"));
  }

  /** Another client leaves less than one large snapshot of room. Returns the first one's id. */
  private long fill() {
    Table table = lake.table(NAME);
    for (int i = 0; i < 21; i++) {
      writer.append(table, LARGE);
    }
    return lake.metadata(NAME).snapshots().get(0).snapshotId();
  }
}
