package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lakerail.emulator.Call;
import dev.lakerail.testing.Session;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Races that need Spark or two threads. The others are unit tests on FakeLake. */
class OtherClientsIT extends Scene {
  private static final String EXPIRE =
      "CALL lake.system.expire_snapshots('%s', TIMESTAMP '2100-01-01')";

  @Tag("core")
  @Test
  void expirySeesATableThatIsRenamedAsItIsLoaded() {
    Table table = other.create("s.t", 1);
    String shared = OtherClient.dataFiles(table).get(0).location();
    OtherClient.borrow(other.create("o.by"), table);
    OtherClient.truncate(table);
    justBefore(at(Call.LOAD_TABLE, "o"), () -> other.rename("o.by", "elsewhere.renamed"));

    spark.sql(EXPIRE, "s.t");

    assertThat(service.objects()).containsKey(shared);
    assertThat(logs.text()).contains("table lake.elsewhere.renamed");
  }

  @Tag("core")
  @ParameterizedTest
  @ValueSource(strings = {EXPIRE, "VACUUM TABLE %s RETAIN '0s'"})
  void rollbackJustBeforeAnExpiryKeepsItsRows(String statement) {
    Table table = other.create("s.t", 1);
    long first = table.currentSnapshot().snapshotId();
    OtherClient.append(table, 2);
    justBefore(
        request -> request.is(Call.COMMIT_TABLE),
        () -> table.manageSnapshots().rollbackTo(first).commit());

    spark.sql(statement, "s.t");

    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @ParameterizedTest
  @CsvSource({"0, UPDATE_NAMESPACE", "0, DROP_TABLE", "1d, UPDATE_NAMESPACE", "1d, DROP_TABLE"})
  void twoDropsAtOnceLeaveOneRestorableRecord(String grace, Call meetAt) {
    other.create("s.t", 1);
    // Each job's request waits for the other's.
    CountDownLatch both = new CountDownLatch(2);
    service
        .when(meetAt)
        .times(2)
        .before(
            request -> {
              both.countDown();
              Uninterruptibles.awaitUninterruptibly(both, 30, TimeUnit.SECONDS);
            });
    String drop = grace.equals("0") ? "DROP TABLE s.t" : "DROP TABLE s.t PURGE";
    Session second = sessionWith(GRACE, grace);
    CompletableFuture<?> job =
        CompletableFuture.runAsync(() -> second.sql(drop), task -> new Thread(task).start());
    sessionWith(GRACE, grace).sql(drop);
    job.join();

    assertThat(both.getCount()).isZero();
    assertThat(trash()).containsExactly(grace.equals("0") ? "s.t dropped" : "s.t grace");
    spark.sql("UNDROP TABLE s.t");
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }
}
