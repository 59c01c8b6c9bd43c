package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.service.Listings;
import dev.lakerail.service.MeteredService;
import dev.lakerail.service.Page;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.jspecify.annotations.Nullable;

/** Lists the namespaces and tables of one scan. */
final class ScopeLister {
  /** A scan has two rounds at least, and each lists everything and reads the trash. */
  private static final int ROUNDS = 2;

  private final Service service;
  private final ScanFailures failures;
  private final @Nullable List<String> onlyNamespaces;
  private final int mostReads;
  private final AtomicLong readsNeeded = new AtomicLong();
  private final Set<String> whollyListed = ConcurrentHashMap.newKeySet();

  /**
   * Throws {@link TooLargeException} once a listing shows that a scan takes over {@code mostReads}.
   */
  ScopeLister(
      Service service,
      ScanFailures failures,
      @Nullable List<String> onlyNamespaces,
      int mostReads) {
    this.service = service;
    this.failures = failures;
    this.onlyNamespaces = onlyNamespaces;
    this.mostReads = mostReads;
  }

  List<String> namespaces() {
    readsNeeded.set(0);
    List<String> namespaces = new ArrayList<>();
    if (onlyNamespaces != null) {
      namespaces.addAll(onlyNamespaces);
    } else {
      Function<@Nullable String, Page> pages =
          token -> {
            need(ROUNDS * MeteredService.NAMESPACE_LISTING_COST);
            return service.namespaces(token);
          };
      list(pages, namespaces::add).ifPresent(failures::addNamespaceListing);
    }
    need(ROUNDS * 2L * namespaces.size());
    return namespaces;
  }

  Set<TableIdentifier> tables(List<String> namespaces) {
    Set<TableIdentifier> tables = ConcurrentHashMap.newKeySet();
    whollyListed.clear();
    Parallel.forEach(
        namespaces,
        namespace -> {
          if (!failures.endTheScan()) {
            list(
                    token -> page(namespace, token),
                    name -> tables.add(TableIdentifier.of(namespace, name)))
                .ifPresentOrElse(
                    cause -> failures.addNamespace(namespace, cause),
                    () -> whollyListed.add(namespace));
          }
        });
    return tables;
  }

  private Page page(String namespace, @Nullable String token) {
    try {
      need(token == null ? 0 : ROUNDS);
      Page page = service.tables(namespace, token);
      need(page.names().size());
      return page;
    } catch (NoSuchNamespaceException e) {
      // It was dropped since it was listed, and only an empty namespace can be.
      return new Page(List.of(), List.of(), null);
    }
  }

  /** Returns why the listing is incomplete, if it is. */
  private static Optional<String> list(
      Function<@Nullable String, Page> pages, Consumer<String> names) {
    try {
      List<String> unreachable = Listings.forEach(pages, names);
      return unreachable.isEmpty()
          ? Optional.empty()
          : Optional.of("the service can't reach " + String.join(", ", unreachable));
    } catch (TooLargeException e) {
      throw e;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return Optional.of(Text.clause(e));
    }
  }

  boolean isWhollyListed(String namespace) {
    return whollyListed.contains(namespace);
  }

  private void need(long reads) {
    if (readsNeeded.addAndGet(reads) > mostReads) {
      throw new TooLargeException(
          "checking it needs more than "
              + Text.count(mostReads, "catalog read")
              + ", which is the limit that lakerail.guard.reads-per-minute sets");
    }
  }
}
