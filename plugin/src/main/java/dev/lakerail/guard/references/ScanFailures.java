package dev.lakerail.guard.references;

import dev.lakerail.names.Names;
import dev.lakerail.service.ScanFailure;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** What one scan could not read, with the first cause for each subject. Thread-safe. */
final class ScanFailures {
  private final Names names;
  private final String scope;
  private final boolean goesOn;
  private final Consumer<String> whenTooLarge;
  private final Map<String, ScanFailure> bySubject = new ConcurrentSkipListMap<>();

  /** {@code whenTooLarge} is told if the scope turns out too large for a quick scan. */
  ScanFailures(
      Names names,
      @Nullable String onlyNamespace,
      Scan.Purpose purpose,
      Consumer<String> whenTooLarge) {
    this.names = names;
    this.scope = describeScope(names, onlyNamespace);
    this.goesOn = purpose == Scan.Purpose.THOROUGH;
    this.whenTooLarge = whenTooLarge;
  }

  private static String describeScope(Names names, @Nullable String namespace) {
    return namespace == null
        ? "catalog " + names.catalog()
        : "namespace " + names.namespace(namespace);
  }

  void addNamespaceListing(String cause) {
    add(new ScanFailure("the list of namespaces of " + names.catalog(), cause));
  }

  void addNamespace(String namespace, String cause) {
    add(new ScanFailure(describeScope(names, namespace), cause));
  }

  void addTable(TableIdentifier table, String cause) {
    add(new ScanFailure("table " + names.table(table), cause));
  }

  void addNewerRecord(String namespace, String id) {
    String subject = "trash record " + id + " of " + names.namespace(namespace);
    add(new ScanFailure(subject, "a later release of Lakerail wrote it"));
  }

  void addKeptChanging(int listings) {
    add(
        ScanFailure.keptChanging(
            scope, "tables were still being made or renamed after " + listings + " listings"));
  }

  void addTooLarge(String cause) {
    add(ScanFailure.tooLarge(scope, cause));
    whenTooLarge.accept(cause);
  }

  private void add(ScanFailure failure) {
    bySubject.putIfAbsent(failure.subject, failure);
  }

  /** One failure rules out every delete, so only a thorough scan has a use for further reads. */
  boolean endTheScan() {
    return !goesOn && !bySubject.isEmpty();
  }

  Collection<ScanFailure> all() {
    return bySubject.values();
  }
}
