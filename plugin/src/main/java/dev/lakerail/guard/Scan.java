package dev.lakerail.guard;

import dev.lakerail.connect.LoadedTable;
import dev.lakerail.connect.Page;
import dev.lakerail.connect.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;

/** One pass over the tables and the trash of a namespace, or of the whole catalog. Reads only. */
final class Scan {
  enum Purpose {
    /** Throws {@link TooLargeException} rather than take more than a minute's reads. */
    DROP,
    /** Takes as long as it must, but loads no table once a listing has a gap. */
    DELETE,
    /** Goes on past every gap. */
    AUDIT
  }

  private static final int ATTEMPTS = 3;

  private final Context context;
  private final Service service;
  private final @Nullable String onlyNamespace;
  private final Purpose purpose;
  private final Instant start = Time.now();
  private final long startNanos = System.nanoTime();

  private final Queue<Gap> gaps = new ConcurrentLinkedQueue<>();
  private final Map<String, NamespaceState> states = new ConcurrentHashMap<>();
  private final Set<String> partlyListed = ConcurrentHashMap.newKeySet();
  private final Map<String, Neighbour> restorable = new ConcurrentHashMap<>();
  private final Map<TableIdentifier, Neighbour> live = new HashMap<>();
  private final Set<TableIdentifier> unloadable = ConcurrentHashMap.newKeySet();
  private final Set<TableIdentifier> unread = ConcurrentHashMap.newKeySet();
  private final AtomicLong readsNeeded = new AtomicLong();
  private Predicate<TableIdentifier> skipped = table -> false;
  private BiConsumer<TableIdentifier, TableMetadata> observer = (table, metadata) -> {};

  Scan(Context context, @Nullable String onlyNamespace, Purpose purpose) {
    this.context = context;
    this.service = context.metered();
    this.onlyNamespace = onlyNamespace;
    this.purpose = purpose;
  }

  /** Leaves out the table that is being checked, which its caller has loaded. */
  Scan without(TableIdentifier table) {
    skipped = table::equals;
    return this;
  }

  /** The observer is called from many threads, with each table as it is loaded. */
  Scan observedBy(BiConsumer<TableIdentifier, TableMetadata> newObserver) {
    observer = newObserver;
    return this;
  }

  /** The trash is read before and after the tables, so a table that moves either way is seen. */
  Neighbourhood run() {
    List<String> namespaces = namespacesWithTrashRead();
    List<TableIdentifier> tables = listTables(namespaces);
    if (!isPointless()) {
      readTables(tables, namespaces);
    }
    if (purpose == Purpose.DROP && onlyNamespace == null && gaps.isEmpty()) {
      context.shared().likelyNamespaces = namespaces;
    }
    return result(start);
  }

  /** A DROP doesn't wait for the listing to read the namespaces that the last one found. */
  private List<String> namespacesWithTrashRead() {
    List<String> likely =
        purpose == Purpose.DROP && onlyNamespace == null
            ? context.shared().likelyNamespaces
            : List.of();
    List<String> namespaces = new ArrayList<>();
    Parallel.both(() -> namespaces.addAll(namespaces()), () -> readTrash(likely));
    need(3L * namespaces.size());
    readTrash(unreadAmong(namespaces));
    return namespaces;
  }

  private List<String> unreadAmong(List<String> namespaces) {
    return namespaces.stream()
        .filter(name -> !states.containsKey(name))
        .collect(Collectors.toList());
  }

  /** An earlier scan, plus the namespaces and tables that it lacks. Those that left it stay. */
  Neighbourhood extend(Neighbourhood earlier) {
    Set<TableIdentifier> known = new HashSet<>(earlier.unloadable);
    for (Neighbour neighbour : earlier.neighbours) {
      if (neighbour.record == null) {
        known.add(neighbour.table);
        live.put(neighbour.table, neighbour);
      } else {
        restorable.put(neighbour.record.key(), neighbour);
      }
    }
    unloadable.addAll(earlier.unloadable);
    states.putAll(earlier.namespaces);
    states.values().forEach(this::noteNewerRecords);
    skipped = known::contains;
    List<String> namespaces = namespaces();
    readTrash(unreadAmong(namespaces));
    List<TableIdentifier> tables = listTables(namespaces);
    if (!isPointless()) {
      readTables(tables, List.of());
    }
    return result(earlier.scannedAt);
  }

  private Neighbourhood result(Instant scannedAt) {
    List<Neighbour> all = new ArrayList<>(live.values());
    all.addAll(restorable.values());
    states.keySet().removeAll(partlyListed);
    Map<String, Gap> distinct = new TreeMap<>();
    gaps.forEach(gap -> distinct.putIfAbsent(gap.subject, gap));
    return new Neighbourhood(
        scannedAt, startNanos, all, unloadable, unread, distinct.values(), states);
  }

  private boolean isPointless() {
    return purpose != Purpose.AUDIT && !gaps.isEmpty();
  }

  private void need(long reads) {
    int share = context.settings.readsPerMinute;
    if (purpose == Purpose.DROP && readsNeeded.addAndGet(reads) > share) {
      throw new TooLargeException(
          "it takes more than a minute's "
              + Text.count(share, "read")
              + " (lakerail.guard.reads-per-minute)");
    }
  }

  private List<String> namespaces() {
    if (onlyNamespace != null) {
      return List.of(onlyNamespace);
    }
    List<String> namespaces = new ArrayList<>();
    list(
        "the list of namespaces of " + context.names.catalog(),
        token -> {
          need(MeteredService.NAMESPACE_LISTING_COST);
          return service.namespaces(token);
        },
        namespaces::add);
    return namespaces;
  }

  private List<TableIdentifier> listTables(List<String> namespaces) {
    Set<TableIdentifier> tables = ConcurrentHashMap.newKeySet();
    Parallel.forEach(
        namespaces,
        context.progress("listing namespaces", namespaces.size()),
        namespace -> {
          partlyListed.add(namespace);
          Function<@Nullable String, Page> pages =
              token -> {
                need(token == null ? 0 : 1);
                Page page = service.tables(namespace, token);
                need(page.names().size());
                return page;
              };
          if (!isPointless()
              && list(
                  "namespace " + context.names.namespace(namespace),
                  pages,
                  name -> tables.add(TableIdentifier.of(namespace, name)))) {
            partlyListed.remove(namespace);
          }
        });
    return tables.stream().filter(skipped.negate()).collect(Collectors.toList());
  }

  /** Whether the listing is whole. */
  private boolean list(
      String subject, Function<@Nullable String, Page> pages, Consumer<String> names) {
    try {
      List<String> unreachable = Listings.forEach(pages, names);
      if (unreachable.isEmpty()) {
        return true;
      }
      gaps.add(new Gap(subject, "the service can't reach " + String.join(", ", unreachable)));
    } catch (TooLargeException e) {
      throw e;
    } catch (RuntimeException e) {
      noteUnlessGone(subject, e);
    }
    return false;
  }

  private void readTrash(List<String> namespaces) {
    Parallel.forEach(
        namespaces,
        context.progress("reading the trash", namespaces.size()),
        namespace -> {
          if (isPointless()) {
            return;
          }
          try {
            NamespaceState state = NamespaceState.read(service, namespace);
            states.put(namespace, state);
            noteNewerRecords(state);
            state.records.stream()
                .filter(TrashRecord::keepsItsFiles)
                .forEach(
                    record ->
                        restorable.put(
                            record.key(), new Neighbour(record, service.callerStorage())));
          } catch (RuntimeException e) {
            noteUnlessGone("namespace " + context.names.namespace(namespace), e);
          }
        });
  }

  private void noteNewerRecords(NamespaceState state) {
    state.newerRecords.forEach(
        id ->
            gaps.add(
                new Gap(
                    "trash record " + id + " of " + context.names.namespace(state.name),
                    "a later release of Lakerail wrote it")));
  }

  /** A namespace that was dropped since it was listed had no tables. */
  private void noteUnlessGone(String subject, RuntimeException failure) {
    if (!(failure instanceof NoSuchNamespaceException) || !subject.startsWith("namespace ")) {
      gaps.add(new Gap(subject, Text.cause(failure)));
    }
  }

  /**
   * A table that lacks something is loaded again: if it has moved on, it was being dropped or
   * expired as it was read. Only what is missing twice from the same state counts as damage.
   *
   * @param trashes the namespaces whose trash to read once the tables are loaded. Not sooner: a
   *     table that is dropped and made again as it is loaded shows only there
   */
  private void readTables(List<TableIdentifier> tables, List<String> trashes) {
    Map<TableIdentifier, Reach> damaged = new HashMap<>();
    Set<TableIdentifier> absent = new HashSet<>();
    List<TableIdentifier> open = tables;
    for (int attempt = 0; attempt < ATTEMPTS && (attempt == 0 || !open.isEmpty()); attempt++) {
      Map<TableIdentifier, Reach> loaded = new ConcurrentHashMap<>();
      Set<TableIdentifier> notFound = ConcurrentHashMap.newKeySet();
      Parallel.forEach(
          open,
          context.progress("loading tables", open.size()),
          table -> load(table, loaded, notFound));
      loaded.values().removeIf(reach -> isUnchanged(reach, damaged.get(reach.table)));
      // A table that is dropped now and undropped later would be in no other reading of the trash.
      Set<String> toRead = new HashSet<>(attempt == 0 ? trashes : List.of());
      (attempt == 0 ? notFound : open).forEach(table -> toRead.add(Names.namespaceOf(table)));
      readFilesAndTrash(loaded.values(), List.copyOf(toRead));
      open = new ArrayList<>();
      for (Reach reach : loaded.values()) {
        accept(reach);
        if (reach.damaged && reach.failure == null) {
          damaged.put(reach.table, reach);
          open.add(reach.table);
        }
      }
      for (TableIdentifier table : notFound) {
        if (absent.add(table)) {
          open.add(table);
        } else {
          unloadable.add(table);
        }
      }
    }
    open.forEach(
        table -> gaps.add(new Gap("table " + context.names.table(table), "it kept changing")));
  }

  private void readFilesAndTrash(Collection<Reach> tables, List<String> trashes) {
    Future<?> trash = Parallel.start(Executors.callable(() -> readTrash(trashes)));
    try {
      new ReachReader(context)
          .read(tables, purpose == Purpose.DROP ? ReachReader.DROP_LIMIT : Long.MAX_VALUE);
      Parallel.join(trash);
    } finally {
      trash.cancel(true);
    }
  }

  private static boolean isUnchanged(Reach now, @Nullable Reach before) {
    return before != null && before.metadataLocation.equals(now.metadataLocation);
  }

  private void accept(Reach reach) {
    String failure = reach.failure;
    if (failure != null) {
      gaps.add(new Gap("table " + context.names.table(reach.table), failure));
    }
    // An audit still wants to know where the table lies; a later extension has to try it again.
    if (failure == null || purpose == Purpose.AUDIT) {
      live.put(reach.table, new Neighbour(reach));
    }
  }

  private void load(
      TableIdentifier table, Map<TableIdentifier, Reach> loaded, Set<TableIdentifier> notFound) {
    try {
      LoadedTable result = service.load(table);
      observer.accept(table, result.metadata());
      loaded.put(table, new Reach(table, result));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      notFound.add(table);
    } catch (RuntimeException e) {
      unread.add(table);
      gaps.add(new Gap("table " + context.names.table(table), Text.cause(e)));
    }
  }
}
