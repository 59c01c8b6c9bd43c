package dev.lakerail.guard.streams;

import static dev.lakerail.guard.streams.Writer.NAME;
import static dev.lakerail.guard.streams.Writer.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.guard.FakeLake;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.exceptions.BadRequestException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No clean-up makes a sink write a batch twice, or takes what it has yet to commit. */
class SinksTest {
  private static final Map<String, String> FLINK =
      Map.of(
          "flink.job-id",
          "job",
          "flink.operator-id",
          "op",
          "flink.max-committed-checkpoint-id",
          "12");
  private static final String KAFKA = "kafka.connect.offsets.control.group";

  private final FakeLake lake = FakeLake.withTwoTables();
  private final Writer writer = new Writer(lake);

  @ParameterizedTest
  @ValueSource(strings = {"VACUUM", "RETAIN 0", "expire_snapshots", "by id"})
  void everySinkStillFindsItsPosition(String expiry) {
    List.of(
            batch("q", 1),
            batch("q", 2),
            batch("r", 5),
            FLINK,
            Map.of(KAFKA, "{\"0\":9}"),
            Map.<String, String>of(),
            Map.<String, String>of())
        .forEach(writer::append);
    long parent = lake.metadata(NAME).currentSnapshot().parentId();

    if (expiry.equals("VACUUM")) {
      lake.clock.sleep(Duration.ofDays(8));
      lake.vacuum();
    } else if (expiry.equals("RETAIN 0")) {
      erase();
    } else {
      lake.guard.expireSnapshots(
          FakeLake.id(NAME),
          arguments -> {
            if (expiry.equals("by id")) {
              arguments.expireSnapshotId(parent);
            } else {
              arguments.expireOlderThan(Long.MAX_VALUE);
            }
          });
    }

    assertThat(lake.metadata(NAME).snapshot(parent)).isNull();
    assertThat(writer.epochOf("q")).contains("2");
    assertThat(writer.epochOf("r")).contains("5");
    assertThat(writer.position("main", "flink.job-id", "job", "flink.max-committed-checkpoint-id"))
        .contains("12");
    assertThat(writer.position("main", KAFKA, "{\"0\":9}", "total-records")).contains("8");
    assertThat(writer.rows()).isEqualTo(8);
    assertThat(lake.metadata(NAME).currentSnapshot().operation())
        .as("what readers skip")
        .isEqualTo("replace");
  }

  @Test
  void positionOnABranchIsCarriedOnThatBranch() {
    Table table = lake.table(NAME);
    AppendFiles append = table.newFastAppend().toBranch("side");
    FLINK.forEach(append::set);
    append.commit();
    table.newFastAppend().toBranch("side").commit();

    erase();

    assertThat(writer.position("side", "flink.job-id", "job", "flink.max-committed-checkpoint-id"))
        .contains("12");
    assertThat(writer.position("main", "flink.job-id", "job", "flink.job-id")).isEmpty();
  }

  @Test
  void positionLastsNinetyDaysFromTheSinksOwnCommit() {
    writer.append(batch("q", 2));
    for (int days : List.of(0, 89, 2)) {
      assertThat(writer.epochOf("q")).contains("2");
      lake.clock.sleep(Duration.ofDays(days));
      writer.append(Map.of());
      erase();
    }

    assertThat(writer.epochOf("q")).isEmpty();
  }

  @Test
  void oldPositionNeverLandsOnANewerOne() {
    writer.append(batch("q", 2));
    writer.append(Map.of());
    lake.forgetCalls();
    lake.calls.before("commit s.t (1)", () -> writer.append(lake.table(NAME), batch("q", 3)));

    erase();

    assertThat(writer.epochOf("q")).contains("3");
    assertThat(writer.rows()).isEqualTo(4);
  }

  @Test
  void serviceThatRefusesAMixedCommitGetsTwo() {
    writer.append(batch("q", 2));
    writer.append(Map.of());
    lake.forgetCalls();
    lake.calls.before(
        "commit s.t (1)",
        () -> {
          throw new BadRequestException("one kind at a time");
        });

    erase();

    assertThat(writer.epochOf("q")).contains("2");
    assertThat(lake.metadata(NAME).snapshots()).hasSize(2);
  }

  @Test
  void stoppedFlinkJobsPendingFilesAreNoOrphansForNinetyDays() {
    writer.append(FLINK);
    lake.clock.sleep(Duration.ofDays(5));
    String file = lake.storage.put(lake.data(NAME, "00000-0-pending-00013.parquet"));
    String manifest =
        lake.storage.put(lake.folder(NAME) + "metadata/9f8e7d-0a1b2c-00000-0-13-00014.avro");
    lake.clock.sleep(Duration.ofDays(2));
    String orphan = lake.storage.put(lake.data(NAME, "of-a-failed-write"));
    lake.clock.sleep(Duration.ofDays(4));

    assertThat(lake.vacuum())
        .extracting(row -> tuple(row.get(1), row.get(2), row.get(3)))
        .contains(tuple("keep", "orphan", 2L));
    assertThat(lake.files(NAME)).contains(file, manifest).doesNotContain(orphan);

    lake.clock.sleep(Duration.ofDays(85));
    lake.vacuum();
    assertThat(lake.files(NAME)).doesNotContain(file, manifest);
  }

  @Test
  void vacuumAndAuditSayThatManySmallFilesNeedCompacting() {
    AppendFiles append = lake.table(NAME).newFastAppend();
    IntStream.range(0, 200)
        .forEach(i -> append.appendFile(lake.dataFile(lake.data(NAME, "small" + i))));
    append.commit();
    String cure = "CALL lake.system.rewrite_data_files(table => 'lake.s.t')";

    assertThat(lake.vacuum())
        .filteredOn(row -> "warn".equals(row.get(1)))
        .singleElement()
        .asString()
        .contains("lake.s.t, warn, small_files, 201", cure);
    assertThat(lake.guard.audit(Namespace.empty()))
        .singleElement()
        .asString()
        .contains("small_files, lake.s.t", cure);
  }

  private void erase() {
    lake.guard.vacuumTable(FakeLake.id(NAME), Duration.ZERO, Set.of());
  }
}
