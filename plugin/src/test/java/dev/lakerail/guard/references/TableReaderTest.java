package dev.lakerail.guard.references;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lakerail.guard.FakeLake;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class TableReaderTest {
  @ParameterizedTest
  @CsvSource({"1, 128", "101, 64"})
  void fewerTablesAreHeldAtOnceIfTheirMetadataIsLarge(int snapshots, int expected) {
    FakeLake lake = FakeLake.withTwoTables();
    Table table = lake.create("s.first");
    for (int i = 0; i < snapshots; i++) {
      table.newFastAppend().commit();
    }
    lake.service.tables.replaceAll((name, metadata) -> lake.metadata("s.first"));
    for (int i = 0; i < 140; i++) {
      lake.service.tables.put(FakeLake.id("s.alias" + i), lake.metadata("s.first"));
    }
    CountDownLatch full = new CountDownLatch(expected);
    AtomicInteger held = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();

    new Scanner(lake.context())
        .newScan(null, Scan.Purpose.THOROUGH)
        .visitedBy(
            (name, loaded) -> {
              most.accumulateAndGet(held.incrementAndGet(), Math::max);
              full.countDown();
              Uninterruptibles.awaitUninterruptibly(full, 20, TimeUnit.SECONDS);
              // One table too many would arrive in this time.
              Uninterruptibles.sleepUninterruptibly(50, TimeUnit.MILLISECONDS);
              held.decrementAndGet();
              return Optional.empty();
            })
        .begin();

    assertThat(most).hasValue(expected);
  }
}
