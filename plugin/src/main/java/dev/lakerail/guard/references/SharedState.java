package dev.lakerail.guard.references;

import dev.lakerail.common.JvmCaches;
import dev.lakerail.service.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.relocated.com.google.common.hash.HashCode;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Caffeine;

/** What all sessions of one JVM share for a catalog and an identity, since none is ever closed. */
public final class SharedState {
  private static final Duration MEMORY = Duration.ofHours(1);
  private static final Cache<String, SharedState> ALL = JvmCaches.whileUsed(10_000);

  /** The external folders of each manifest that was read. A manifest never changes. */
  final Cache<HashCode, Set<String>> externalFolders =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(500_000)
          .<HashCode, Set<String>>weigher((key, folders) -> 1 + 2 * folders.size())
          .build();

  /** By scope: why it is too large for one statement to check. */
  final Recent<String> tooLarge = new Recent<>();

  /** The namespaces whose full trash a sweep could not make room in. */
  public final Recent<Boolean> fruitlessSweeps = new Recent<>();

  public static SharedState of(Service service) {
    return Objects.requireNonNull(ALL.get(service.key(), key -> new SharedState()));
  }

  /** Values that hold for an hour. */
  public static final class Recent<V> {
    private final Map<String, Map.Entry<Instant, V>> values = new ConcurrentHashMap<>();

    public void put(String key, V value, Instant asOf) {
      values.put(key, Map.entry(asOf, value));
    }

    public Optional<V> get(String key, Instant now) {
      values.values().removeIf(entry -> !entry.getKey().plus(MEMORY).isAfter(now));
      return Optional.ofNullable(values.get(key)).map(Map.Entry::getValue);
    }

    void remove(String key) {
      values.remove(key);
    }
  }
}
