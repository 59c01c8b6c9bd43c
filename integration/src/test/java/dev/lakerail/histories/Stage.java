package dev.lakerail.histories;

import dev.lakerail.emulator.CatalogBuilder;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/**
 * Two catalogs in one bucket, which one history after another uses. Most need only the first.
 *
 * <p>To make this machine's clock wrong, a stage moves the service's while a history runs. Tokens
 * expire by that clock, so each such error has a stage of its own.
 */
final class Stage implements AutoCloseable {
  final Warehouse first;
  final Warehouse second;
  final ExecutorService threads = Executors.newCachedThreadPool();

  private final Duration driverAhead;

  Stage(Mode mode, Duration driverAhead) {
    this.driverAhead = driverAhead;
    // The order in which sets yield paths depends on the bucket's name.
    String bucket = "histories-" + mode.ordinal() + driverAhead.toDays();
    UnaryOperator<CatalogBuilder> shape =
        catalog -> catalog.vending(mode == Mode.VENDING).buckets(bucket);
    first = new Warehouse(Lake.of(shape), "a", "b");
    second = new Warehouse(Lake.of(shape), "x");
  }

  void enter() {
    Lake.emulator().clock().advance(driverAhead.negated());
    first.connect();
    second.connect();
  }

  void leave() {
    first.clear();
    second.clear();
    Model.STORAGE.erase(first.service.defaultLocation() + "/");
    Lake.emulator().clock().advance(driverAhead);
    first.readTheServicesClock();
    Lake.emulator().requests().clear();
  }

  @Override
  public void close() {
    threads.shutdown();
    second.close();
    first.close();
  }
}
