package dev.lakerail.guard.references;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Starts scans, and remembers which scopes are too large to scan within one statement. */
public final class Scanner {

  private final GuardContext context;
  private final SharedState shared;

  public Scanner(GuardContext context) {
    this.context = context;
    this.shared = SharedState.of(context.service);
  }

  /** A scan of one namespace, or of the catalog if that is null. It has not begun. */
  public Scan newScan(@Nullable String namespace, Scan.Purpose purpose) {
    String key = key(namespace);
    Optional<String> tooLarge = shared.tooLarge.get(key, context.time.now());
    ScanFailures failures =
        new ScanFailures(
            context.names,
            namespace,
            purpose,
            cause -> {
              if (tooLarge.isEmpty()) {
                shared.tooLarge.put(key, cause, context.time.now());
              }
            });
    if (purpose == Scan.Purpose.QUICK) {
      tooLarge.ifPresent(failures::addTooLarge);
    } else {
      // It will have read the manifests, which may have been what made the scope too large.
      shared.tooLarge.remove(key);
    }
    return new Scan(context, namespace == null ? null : List.of(namespace), purpose, failures);
  }

  /** A quick scan of the tables that a table's scope calls for. It has not begun. */
  public Scan newQuickScan(Scope scope, TableIdentifier table) {
    String namespace = Names.namespaceOf(table);
    return scope == Scope.NONE
        ? new Scan(
            context,
            List.of(),
            Scan.Purpose.QUICK,
            new ScanFailures(context.names, namespace, Scan.Purpose.QUICK, cause -> {}))
        : newScan(scope == Scope.CATALOG ? null : namespace, Scan.Purpose.QUICK);
  }

  /** The external folders of one table, unless they can't be found quickly. */
  public Optional<Set<String>> externalFolders(TableIdentifier table, LoadedTable loaded) {
    try {
      ReferencedFolders folders = new ReferencedFolders(table, loaded);
      new ReferencedFolderReader(context, Scan.Purpose.QUICK).read(List.of(folders));
      return folders.failure == null ? Optional.of(folders.external.folders()) : Optional.empty();
    } catch (TooLargeException | UnsupportedOperationException e) {
      return Optional.empty();
    }
  }

  private String key(@Nullable String namespace) {
    return context.settings.readsPerMinute + "/" + Objects.requireNonNullElse(namespace, "");
  }
}
