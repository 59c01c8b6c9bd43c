package dev.lakerail.rest;

import dev.lakerail.common.Parallel;
import dev.lakerail.config.StockKeys;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Limits on how long a host that hangs can hold up a start or a renewal. */
final class Timeouts {
  private Timeouts() {}

  /** The properties with timeouts for small requests, in place of the client's three minutes. */
  static Map<String, String> bounded(Map<String, String> properties) {
    Map<String, String> bounded = new HashMap<>(properties);
    bounded.putIfAbsent(StockKeys.CONNECT_TIMEOUT, "5000");
    bounded.putIfAbsent(StockKeys.SOCKET_TIMEOUT, "30000");
    return bounded;
  }

  /**
   * Waits this long for a request. Socket timeouts can't promise that: they start again for each
   * address of a host, and leave out DNS. The work ends when the request's client is closed.
   */
  static <T> T within(Duration limit, Supplier<T> request) {
    Future<T> task = Parallel.start(request::get);
    try {
      return task.get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw RequestFailure.unanswered("no answer in time", null);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw RequestFailure.unanswered("interrupted", e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException
          ? (RuntimeException) e.getCause()
          : new IllegalStateException(e.getCause());
    } finally {
      task.cancel(true);
    }
  }
}
