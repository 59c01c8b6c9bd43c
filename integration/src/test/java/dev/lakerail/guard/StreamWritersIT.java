package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import dev.lakerail.service.MetadataSize;
import dev.lakerail.testing.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spark's own writers, against the service's limits. */
class StreamWritersIT extends Scene {
  @TempDir private Path checkpoint;

  @Test
  void writerThatDiedBeforeItsCheckpointWritesNoBatchTwiceAfterAVacuum() throws Exception {
    other.create("s.source", 1, 2);
    other.create("s.t");
    copy(spark);
    Files.delete(checkpoint.resolve("commits/0"));
    Files.delete(checkpoint.resolve("commits/.0.crc"));
    spark.sql(
        "CALL system.rewrite_data_files(table => 's.t', options => map('rewrite-all', 'true'))");
    clock.sleep(Duration.ofDays(8));
    spark.sql("VACUUM TABLE s.t");
    assertThat(other.load("s.t").snapshots())
        .noneMatch(snapshot -> snapshot.operation().equals("append"));

    copy(spark);

    spark.sql("REFRESH TABLE s.t");
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "INSERT INTO s.t VALUES (3) | 3",
        "REPLACE TABLE s.t AS SELECT 3L AS id | 1",
        "RESTORE TABLE s.t TO VERSION AS OF %d | 1"
      })
  void tableThatAnotherClientFilledToTheCapTakesAWrite(String statement, int rows) {
    Table table = other.create("s.t", 1);
    long first = table.currentSnapshot().snapshotId();
    OtherClient.append(table, 2);
    for (int i = 0; i < 4; i++) {
      table.newFastAppend().set("note", "x".repeat(200_000)).commit();
    }
    table
        .newFastAppend()
        .set(
            "note",
            "x"
                .repeat(
                    (1 << 20)
                        - 1200
                        - MetadataSize.of(((HasTableOperations) table).operations().current())))
        .commit();

    spark.sql(statement, first);

    assertThat(service.requests(Call.COMMIT_TABLE).get(0).status()).isEqualTo(400);
    assertThat(spark.ids("s.t")).hasSize(rows);
    assertThat(service.objects().get(other.metadataLocation("s.t"))).isLessThan(650_000);
  }

  @Test
  void streamWaitsOutTheCommitLimitWhereABatchWriteFails() throws Exception {
    other.create("s.source", 1);
    other.create("s.t");
    Session impatient = sessionWith("lakerail.quota.wait-seconds", "1");
    Instant free = clock.now().plusSeconds(100);
    service
        .when(request -> request.is(Call.COMMIT_TABLE) && clock.now().isBefore(free))
        .answer(429);

    assertThatThrownBy(() -> impatient.sql("INSERT INTO s.t VALUES (9)"))
        .hasMessageContaining("1,500 commits");
    copy(impatient);

    assertThat(spark.ids("s.t")).containsExactly(1L);
    assertThat(logs.warnings()).anyMatch(line -> line.contains("trigger interval"));
  }

  private void copy(Session session) throws Exception {
    session
        .spark()
        .readStream()
        .table("lake.s.source")
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", checkpoint.toString())
        .toTable("lake.s.t")
        .awaitTermination();
  }
}
