package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.Condition;
import dev.lakerail.guard.files.ExternalFolders;
import dev.lakerail.guard.files.ManifestRead;
import dev.lakerail.guard.files.ManifestReader;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.StoredManifest;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.relocated.com.google.common.hash.HashCode;
import org.apache.iceberg.relocated.com.google.common.hash.Hashing;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.jspecify.annotations.Nullable;

/** Finds the external folders of many tables at once, reading each manifest once in a JVM. */
final class ReferencedFolderReader {
  /** Manifest lists are small, so more of them than of manifests fit in memory at once. */
  private static final int LISTS_AT_ONCE = 64;

  /** How many unread manifests, or manifest lists, a quick scan takes on. */
  private static final int QUICK_LIMIT = 10_000;

  private final Cache<HashCode, Set<String>> cache;
  private final Scan.Purpose purpose;
  private final GuardContext context;
  private long listsRead;
  private long manifestsRead;

  ReferencedFolderReader(GuardContext context, Scan.Purpose purpose) {
    this.context = context;
    this.cache = SharedState.of(context.service).externalFolders;
    this.purpose = purpose;
  }

  void read(Collection<ReferencedFolders> tables) {
    List<Map.Entry<ReferencedFolders, StoredManifest>> lists = new ArrayList<>();
    for (ReferencedFolders table : tables) {
      table.lists.stream()
          .filter(list -> known(table, list) == null)
          .forEach(list -> lists.add(Map.entry(table, list)));
    }
    listsRead += lists.size();
    checkLimit(listsRead);
    Parallel.forEach(
        lists,
        LISTS_AT_ONCE,
        context.progress.start("reading manifest lists", lists.size()),
        list -> readList(list.getKey(), list.getValue()));

    Map<ManifestRead, ManifestRead.Listener> unread = new LinkedHashMap<>();
    tables.forEach(table -> addUnreadManifests(table, unread));
    manifestsRead += unread.size();
    checkLimit(manifestsRead);
    new ManifestReader(context).read(unread);

    for (Map.Entry<ReferencedFolders, StoredManifest> list : lists) {
      ReferencedFolders table = list.getKey();
      // Nearly every list leads to nothing external, and need not be read again.
      if (!table.hasExternalManifestEntries && table.damagedFile == null && table.failure == null) {
        cache.put(key(table, list.getValue().path), Set.of());
      }
    }
  }

  private static void readList(ReferencedFolders table, StoredManifest list) {
    if (table.failure != null) {
      return;
    }
    try {
      Consumer<StoredManifest> add = manifest -> table.manifests.put(manifest.path, manifest);
      if (MetadataFiles.readList(table.io, list, add, itself -> {}) != Condition.WHOLE) {
        table.damagedFile = list.path;
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      table.failure = Text.clause(e);
    }
  }

  private void addUnreadManifests(
      ReferencedFolders table, Map<ManifestRead, ManifestRead.Listener> unread) {
    for (StoredManifest manifest : table.manifests.values()) {
      Set<String> known = known(table, manifest);
      if (known == null) {
        unread.put(
            new ManifestRead(table.io, manifest, StoragePaths.homeFolders(table.folder)),
            listener(table, manifest.path));
      } else {
        table.addManifestFolders(known);
      }
    }
    table.manifests.clear();
  }

  private ManifestRead.Listener listener(ReferencedFolders table, String manifest) {
    ExternalFolders external = new ExternalFolders(table.folder);
    external.accept(manifest);
    return new ManifestRead.Listener() {
      @Override
      public void accept(StoredFile file) {
        external.accept(file.path);
      }

      @Override
      public void finish(Condition condition) {
        table.addManifestFolders(external.folders());
        if (condition == Condition.WHOLE) {
          cache.put(key(table, manifest), external.folders());
        } else {
          table.damagedFile = manifest;
        }
      }

      @Override
      public void fail(String cause) {
        table.failure = cause;
      }
    };
  }

  private void checkLimit(long unread) {
    if (purpose == Scan.Purpose.QUICK && unread > QUICK_LIMIT) {
      throw new TooLargeException(
          "it has more than " + Text.number(QUICK_LIMIT) + " unread manifests");
    }
  }

  /** A thorough scan reports damage, so it reads again what was whole when it was last read. */
  private @Nullable Set<String> known(ReferencedFolders table, StoredManifest file) {
    return purpose == Scan.Purpose.THOROUGH ? null : cache.getIfPresent(key(table, file.path));
  }

  private static HashCode key(ReferencedFolders table, String file) {
    return Hashing.murmur3_128().hashString(table.folder + "\n" + file, StandardCharsets.UTF_8);
  }
}
