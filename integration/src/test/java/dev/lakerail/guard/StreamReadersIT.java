package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Request;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.Table;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Streams that read a table, with a checkpoint on the local disk. */
class StreamReadersIT extends Scene {
  private final List<Long> read = new CopyOnWriteArrayList<>();
  @TempDir private Path checkpoint;

  @Test
  void idleReaderSpacesItsLoadsAndMissesNothing() throws Exception {
    Table table = other.create("s.t", 1, 2, 3);
    StreamingQuery query =
        reader(spark, Map.of("streaming-max-files-per-micro-batch", "1")).start();
    try {
      query.processAllAvailable();
      List<Request> busy = service.requests(Call.LOAD_TABLE);
      OtherClient.append(table, 4);
      query.processAllAvailable();

      assertThat(read).containsExactly(1L, 2L, 3L, 4L);
      // One load after the wait, one for the older snapshots, and one that finds nothing more.
      assertThat(calls(Call.LOAD_TABLE) - busy.size()).isLessThanOrEqualTo(4);
      assertThat(service.requests(Call.LOAD_TABLE).get(busy.size()).time())
          .isAfter(busy.get(busy.size() - 1).time().plusSeconds(2));
    } finally {
      query.stop();
    }
    assertThat(query.exception().isEmpty()).isTrue();
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void resolvingFileIoUsesTheCatalogsKey() throws Exception {
    use(Mode.END_USER);
    other.create("s.t", 1);

    readAll(
        sessionWith("io-impl", "org.apache.iceberg.io.ResolvingFileIO"), Trigger.AvailableNow());

    assertThat(read).containsExactly(1L);
    assertThat(service.requests())
        .filteredOn(request -> request.object().contains("/s/t/"))
        .extracting(Request::identity)
        .containsOnly(service.owner().email());
  }

  @Test
  @SuppressWarnings("deprecation") // The advice names Trigger.Once.
  void readerIsToldOfExpiredRowsAndOfALostOffset() throws Exception {
    Table table = other.create("s.t", 1, 2, 3);
    spark.sql("VACUUM TABLE s.t RETAIN '0s'");
    readAll(spark, Trigger.AvailableNow());
    assertThat(logs.warnings()).singleElement().asString().contains("will miss 2 rows");

    OtherClient.append(other.load("s.t"), 4);
    readAll(spark, Trigger.AvailableNow());
    OtherClient.append(other.load("s.t"), 5);
    table = other.load("s.t");
    table.manageSnapshots().createTag("read", table.currentSnapshot().parentId()).commit();
    spark.sql("VACUUM TABLE s.t RETAIN '0s'");
    if (IcebergBuild.version().startsWith("1.10")) {
      assertFailsWith(Trigger.AvailableNow(), "has expired. To resume");
    }
    readAll(spark, Trigger.Once());
    assertThat(read).containsExactly(3L, 4L, 5L);

    spark.sql("CALL system.rollback_to_snapshot('s.t', %d)", table.currentSnapshot().parentId());
    OtherClient.append(other.load("s.t"), 6);
    assertFailsWith(Trigger.Once(), "is no longer an ancestor");
  }

  private void assertFailsWith(Trigger trigger, String cause) throws Exception {
    assertThatThrownBy(() -> readAll(spark, trigger)).hasMessageContaining("snapshot");
    spark.spark().sparkContext().listenerBus().waitUntilEmpty();
    assertThat(logs.warnings()).last().asString().contains(cause, "stream-from-timestamp");
  }

  private void readAll(Session session, Trigger trigger) throws Exception {
    reader(session, Map.of()).trigger(trigger).start().awaitTermination();
  }

  private DataStreamWriter<Row> reader(Session session, Map<String, String> options) {
    VoidFunction2<Dataset<Row>, Long> collect =
        (rows, batch) -> rows.collectAsList().forEach(row -> read.add(row.getLong(0)));
    return session
        .spark()
        .readStream()
        .options(options)
        .table("lake.s.t")
        .writeStream()
        .option("checkpointLocation", checkpoint.toUri().toString())
        .foreachBatch(collect);
  }
}
