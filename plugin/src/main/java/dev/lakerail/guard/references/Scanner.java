package dev.lakerail.guard.references;

import dev.lakerail.common.Progress;
import dev.lakerail.common.Time;
import dev.lakerail.guard.files.ManifestReader;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Starts scans, and remembers which scopes are too large to scan within one statement. */
public final class Scanner {

  private final Service service;
  private final Names names;
  private final ManifestReader manifestReader;
  private final int readsPerMinute;
  private final Progress.Factory progress;
  private final Time time;
  private final SharedState shared;

  public Scanner(
      Service service,
      Names names,
      ManifestReader manifestReader,
      int readsPerMinute,
      Progress.Factory progress,
      Time time) {
    this.service = service;
    this.names = names;
    this.manifestReader = manifestReader;
    this.readsPerMinute = readsPerMinute;
    this.progress = progress;
    this.time = time;
    this.shared = SharedState.of(service);
  }

  /** A scan of one namespace, or of the catalog if that is null. It has not begun. */
  public Scan newScan(@Nullable String namespace, Scan.Purpose purpose) {
    String key = key(namespace);
    Optional<String> tooLarge = shared.tooLarge.get(key, time.now());
    ScanFailures failures =
        new ScanFailures(
            names,
            namespace,
            purpose,
            cause -> {
              if (tooLarge.isEmpty()) {
                shared.tooLarge.put(key, cause, time.now());
              }
            });
    if (purpose == Scan.Purpose.QUICK) {
      tooLarge.ifPresent(failures::addTooLarge);
    } else {
      // It will have read the manifests, which may have been what made the scope too large.
      shared.tooLarge.remove(key);
    }
    return newScan(namespace == null ? null : List.of(namespace), purpose, failures);
  }

  /** A quick scan of the tables that a table's scope calls for. It has not begun. */
  public Scan newQuickScan(Scope scope, TableIdentifier table) {
    String namespace = Names.namespaceOf(table);
    return scope == Scope.NONE
        ? newScan(
            List.of(),
            Scan.Purpose.QUICK,
            new ScanFailures(names, namespace, Scan.Purpose.QUICK, cause -> {}))
        : newScan(scope == Scope.CATALOG ? null : namespace, Scan.Purpose.QUICK);
  }

  private Scan newScan(
      @Nullable List<String> namespaces, Scan.Purpose purpose, ScanFailures failures) {
    KnownNames known = new KnownNames(readsPerMinute / 3);
    return new Scan(
        new ScopeLister(
            service,
            failures,
            namespaces,
            purpose == Scan.Purpose.QUICK ? readsPerMinute : Integer.MAX_VALUE),
        new TableReader(service, folderReader(purpose), known, failures, progress),
        new TrashReader(service, failures),
        known,
        failures,
        new LastLook(service, folderReader(Scan.Purpose.FULL), failures, progress),
        time);
  }

  /** The external folders of one table, unless they can't be found quickly. */
  public Optional<Set<String>> externalFolders(TableIdentifier table, LoadedTable loaded) {
    try {
      ReferencedFolders folders = new ReferencedFolders(table, loaded);
      folderReader(Scan.Purpose.QUICK).read(List.of(folders));
      return folders.failure == null ? Optional.of(folders.external.folders()) : Optional.empty();
    } catch (TooLargeException | UnsupportedOperationException e) {
      return Optional.empty();
    }
  }

  private ReferencedFolderReader folderReader(Scan.Purpose purpose) {
    return new ReferencedFolderReader(manifestReader, shared.externalFolders, purpose, progress);
  }

  private String key(@Nullable String namespace) {
    return readsPerMinute + "/" + Objects.requireNonNullElse(namespace, "");
  }
}
