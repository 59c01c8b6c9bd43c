package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.Test;

class FaultTest extends EmulatorFixture {
  private final EmulatedCatalog lake = catalog();

  @Test
  void faultStrikesItsTurnsInItsOwnCatalogOnly() {
    EmulatedCatalog other = catalog();
    Fault fault = lake.when(Call.LIST_NAMESPACES).skip(1).times(2).answer(503);

    assertThat(
            Stream.of(lake, other, lake, other, lake, lake)
                .map(each -> get(each, "/namespaces").status))
        .containsExactly(200, 200, 503, 200, 503, 200);
    assertThat(fault.hits()).isEqualTo(2);
    assertThat(other.requests()).hasSize(2);
    assertThat(emulator.requests().statuses()).isEqualTo(Map.of(200, 4L, 503, 2L));
  }

  @Test
  void commitCanBeAppliedAndStillFail() {
    Table table = client(lake).createTable(ORDERS, SCHEMA);
    lake.when(Call.COMMIT_TABLE).applyThenAnswer(500);

    assertThatThrownBy(() -> append(table)).isInstanceOf(CommitStateUnknownException.class);
    assertThat(client(lake).loadTable(ORDERS).snapshots()).hasSize(1);
  }

  @Test
  void cutComesBeforeOrAfterTheWork() {
    Fault before = lake.when(Call.DROP_NAMESPACE).cut();
    assertThatThrownBy(() -> call(lake, "DELETE", "/namespaces/sales", ""))
        .isInstanceOf(UncheckedIOException.class);
    assertThat(lake.namespaces()).containsExactly("sales");
    before.close();

    lake.when(Call.DROP_NAMESPACE).applyThenCut();
    assertThatThrownBy(() -> call(lake, "DELETE", "/namespaces/sales", ""))
        .isInstanceOf(UncheckedIOException.class);
    assertThat(lake.namespaces()).isEmpty();
  }

  @Test
  void hangHoldsUpNoOtherRequestAndEndsInACut() throws InterruptedException {
    CountDownLatch arrived = new CountDownLatch(1);
    lake.when(Call.DROP_NAMESPACE).before(request -> arrived.countDown());
    Fault hang = lake.when(Call.DROP_NAMESPACE).hang();
    CompletableFuture<Answer> held =
        CompletableFuture.supplyAsync(() -> call(lake, "DELETE", "/namespaces/sales", ""));
    arrived.await();

    assertThat(get(lake, "/namespaces/sales").status).isEqualTo(200);
    assertThat(held).isNotDone();
    hang.close();

    assertThatThrownBy(held::join).hasCauseInstanceOf(UncheckedIOException.class);
    assertThat(lake.namespaces()).containsExactly("sales");
  }

  @Test
  void latencyIsALowerBound() {
    emulator.latency().set(Service.CATALOG, Duration.ofMillis(150));
    long start = System.nanoTime();

    get(lake, "/namespaces");

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(150));
  }

  @Test
  void closedCatalogIsGoneButASharedBucketStays() {
    EmulatedCatalog sharer = catalog(shape -> shape.buckets("bucket-1"));
    emulator.storage().put("gs://bucket-1/file", new byte[1]);

    lake.close();
    assertThat(get(lake, "/namespaces").status).isEqualTo(404);
    assertThat(sharer.objects()).hasSize(1);

    sharer.close();
    assertThat(emulator.storage().exists("gs://bucket-1/file")).isFalse();
  }

  @Test
  void logKeepsTheLatestAndCountsAll() {
    emulator.requests().keep(1);

    get(lake, "/namespaces");
    get(lake, "/namespaces/sales");

    assertThat(emulator.requests().all())
        .singleElement()
        .returns("sales", Request::namespace)
        .returns(lake.owner().email(), Request::identity)
        .returns(lake.project().id(), request -> request.header("X-Goog-User-Project"));
    assertThat(emulator.requests().count(Service.CATALOG)).isEqualTo(2);
  }
}
