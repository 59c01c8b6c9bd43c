package dev.lakerail.guard;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whose references a table is checked against, and the scans that answer for them. */
final class Scopes {
  private static final Logger LOG = LoggerFactory.getLogger(Scopes.class);

  private final Context context;
  private final TableIdentifier table;

  /** Null for the whole catalog. */
  private final @Nullable String namespace;

  Scopes(Context context, TableIdentifier table) {
    this.context = context;
    this.table = table;
    this.namespace =
        !mayBeAlone() && context.settings.scope == GuardSettings.Scope.NAMESPACE
            ? Names.namespaceOf(table)
            : null;
  }

  /** Whether scope {@code table} was asked for. It holds only under the table's own name. */
  boolean mayBeAlone() {
    return context.settings.scope == GuardSettings.Scope.TABLE
        || context.settings.scratch.matches(table);
  }

  boolean isAlone(String tableFolder, @Nullable NamespaceState state) {
    return mayBeAlone()
        && state != null
        && StoragePaths.isUnderOwnName(tableFolder, state.folder, table);
  }

  /** A new scan, or a gap if the scope is too large for one statement. */
  Neighbourhood scanForDrop() {
    try {
      return quickScan(new Scan(context, namespace, Scan.Purpose.DROP).without(table));
    } catch (TooLargeException e) {
      String subject =
          namespace == null
              ? "catalog " + context.names.catalog()
              : "namespace " + context.names.namespace(namespace);
      return Neighbourhood.unscanned(Gap.tooLarge(subject, String.valueOf(e.getMessage())));
    }
  }

  /** A new scan where that is quick, and otherwise one that calls share for an hour. */
  Neighbourhood scanForMaintenance() {
    try {
      return quickScan(new Scan(context, namespace, Scan.Purpose.DROP));
    } catch (TooLargeException e) {
      return sharedScan();
    }
  }

  private Neighbourhood quickScan(Scan scan) {
    SharedState.Recent<String> oversized = context.shared().oversized;
    Optional<String> known = oversized.get(key());
    if (known.isPresent()) {
      throw new TooLargeException(known.get());
    }
    try {
      return scan.run();
    } catch (TooLargeException e) {
      context.shared().likelyNamespaces = List.of();
      oversized.put(key(), String.valueOf(e.getMessage()), Time.now());
      throw e;
    }
  }

  private Neighbourhood sharedScan() {
    SharedState shared = context.shared();
    long askedAt = System.nanoTime();
    try {
      shared.scanning.lockInterruptibly();
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    try {
      Scan scan = new Scan(context, namespace, Scan.Purpose.DELETE);
      Optional<Neighbourhood> earlier = shared.scans.get(key());
      // Calls that waited together need one listing: it began after each of them asked.
      Neighbourhood result =
          earlier
              .filter(recent -> recent.listedFromNanos - askedAt > 0)
              .or(() -> earlier.map(scan::extend))
              .orElseGet(scan::run);
      shared.scans.put(key(), result, result.scannedAt);
      LOG.info(
          "Checking {} against a shared scan that is {} old, and against the tables that are new"
              + " since.",
          context.names.table(table),
          Text.duration(Time.since(result.scannedAt)));
      return result;
    } finally {
      shared.scanning.unlock();
    }
  }

  /** After a full scan, whose manifests are now read, a scope's size is judged anew. */
  static void forgetSize(Context context, @Nullable String namespace) {
    context.shared().oversized.remove(key(context, namespace));
  }

  private String key() {
    return key(context, namespace);
  }

  private static String key(Context context, @Nullable String namespace) {
    return context.settings.readsPerMinute + "/" + Objects.requireNonNullElse(namespace, "");
  }
}
