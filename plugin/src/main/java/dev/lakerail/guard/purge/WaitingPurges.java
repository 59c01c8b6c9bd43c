package dev.lakerail.guard.purge;

import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.ScanFailure;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The purges that this JVM has deferred because its read share was spent. As soon as the share
 * allows, one sweep checks and finishes all of them. If the JVM ends first, their records are left
 * for VACUUM. Thread-safe.
 */
final class WaitingPurges {
  static final String REASON =
      "this JVM's share of the catalog's read quota (lakerail.guard.reads-per-minute) is spent for"
          + " now";

  private static final Logger LOG = LoggerFactory.getLogger(WaitingPurges.class);
  private static final Cache<String, WaitingPurges> ALL = JvmCaches.whileUsed(10_000);

  /** Each record, and the storage access that was taken before its drop. */
  private final Map<TrashRecord, FileIO> waiting = new LinkedHashMap<>();

  private boolean running;

  /** Purges wait together only if their sessions' settings would give them the same sweep. */
  static WaitingPurges of(GuardContext context) {
    String key =
        context.service.key() + " " + context.settings.scope + " " + context.settings.whenShared;
    return Objects.requireNonNull(ALL.get(key, unused -> new WaitingPurges()));
  }

  /** Whether a sweep is waiting to begin, which a further purge can join at no cost. */
  synchronized boolean hasSweepAhead() {
    return !waiting.isEmpty();
  }

  void add(GuardContext context, TrashRecord record, FileIO storage) {
    synchronized (this) {
      waiting.put(record, storage);
      if (running) {
        return;
      }
      running = true;
    }
    context.engine.inBackground(() -> sweepUntilNoneWaits(context));
  }

  private void sweepUntilNoneWaits(GuardContext context) {
    do {
      try {
        sweep(context, awaitShare(context));
      } catch (RuntimeException e) {
        LOG.warn(
            "Could not finish the deferred purges: {}. VACUUM CATALOG {} finishes them.",
            Text.clause(e),
            context.names.catalog());
      }
    } while (goesOn());
  }

  private synchronized boolean goesOn() {
    running = !waiting.isEmpty() && !Thread.currentThread().isInterrupted();
    if (!running) {
      waiting.clear();
    }
    return running;
  }

  /** A sweep marks its records, which stops UNDROP. So it begins only once it need hardly wait. */
  private Map<TrashRecord, FileIO> awaitShare(GuardContext context) {
    try {
      context.time.sleep(context.metered.waitFor(context.settings.readsPerMinute / 2));
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    synchronized (this) {
      Map<TrashRecord, FileIO> taken = new LinkedHashMap<>(waiting);
      waiting.clear();
      return taken;
    }
  }

  private static void sweep(GuardContext context, Map<TrashRecord, FileIO> purges) {
    Map<String, FileIO> storages = new HashMap<>();
    purges.forEach((record, storage) -> storages.put(record.id(), storage));
    TrashListing listing = new TrashListing(context);
    List<NamespaceState> namespaces =
        listing.readEach(
            purges.keySet().stream().map(TrashRecord::namespace).collect(Collectors.toSet()));
    if (!listing.failures().isEmpty()) {
      LOG.warn(
          "Some deferred purges are left to VACUUM, since {}.",
          ScanFailure.describe(listing.failures()));
    }
    new Sweep(context, Policy.of(context.settings, Set.of()), new TrashListing(context))
        .using(storages)
        .run(
            namespaces,
            record -> storages.containsKey(record.id()) && record.isDue(context.time.now()));
  }
}
