package dev.lakerail.deploy;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.junit.jupiter.api.DynamicTest;

/** Tests that each start a JVM, run two at a time: one such start keeps just one core busy. */
final class SideBySide {
  private SideBySide() {}

  static List<DynamicTest> tests(Map<String, Runnable> bodies) {
    ExecutorService pool = Executors.newFixedThreadPool(2);
    try {
      return new TreeMap<>(bodies)
          .entrySet().stream()
              .map(
                  test ->
                      awaiting(test.getKey(), CompletableFuture.runAsync(test.getValue(), pool)))
              .collect(Collectors.toList());
    } finally {
      pool.shutdown();
    }
  }

  private static DynamicTest awaiting(String name, CompletableFuture<Void> run) {
    return DynamicTest.dynamicTest(
        name,
        () -> {
          try {
            run.join();
          } catch (CompletionException e) {
            throw e.getCause();
          }
        });
  }
}
