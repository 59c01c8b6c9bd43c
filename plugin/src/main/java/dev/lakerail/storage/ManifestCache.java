package dev.lakerail.storage;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Caffeine;

/**
 * The manifests and manifest lists that one FileIO has read or written in the last minute. They
 * never change, yet a MERGE reads each one five times, and a commit reads back what it wrote.
 *
 * <p>Iceberg's own cache leaves out lists and writes. The guards read past this one.
 */
public final class ManifestCache {
  static final int LARGEST_FILE = 1 << 20;

  private static final Pattern MANIFEST_OR_LIST = Pattern.compile("/metadata/[^/]+\\.avro$");
  private static final Pattern LIST = Pattern.compile("/metadata/snap-[^/]+\\.avro$");

  // Keyed by FileIO too, so that no session reads what only another's credentials may.
  private static final Cache<List<Object>, byte[]> ALL =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .expireAfterWrite(Duration.ofMinutes(1))
          .maximumWeight(32 << 20)
          .<List<Object>, byte[]>weigher((key, content) -> content.length)
          .build();

  ManifestCache() {}

  /** Forgets the files of every FileIO in this JVM. */
  public static void clear() {
    ALL.invalidateAll();
  }

  static boolean covers(String path) {
    return MANIFEST_OR_LIST.matcher(path).find();
  }

  static boolean isList(String path) {
    return LIST.matcher(path).find();
  }

  byte[] get(String path, Supplier<byte[]> download) {
    // Not Caffeine's loading get, which would hold a lock on other files through the download.
    byte[] content = ALL.getIfPresent(List.of(this, path));
    if (content == null) {
      content = download.get();
      put(path, content);
    }
    return content;
  }

  void put(String path, byte[] content) {
    if (content.length <= LARGEST_FILE) {
      ALL.put(List.of(this, path), content);
    }
  }

  void forget(String path) {
    ALL.invalidate(List.of(this, path));
  }
}
