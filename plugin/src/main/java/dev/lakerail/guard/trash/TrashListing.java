package dev.lakerail.guard.trash;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.Listings;
import dev.lakerail.service.ScanFailure;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** Reads the trash of one namespace or of all. For one statement. */
public final class TrashListing {
  private final GuardContext context;
  private final Queue<ScanFailure> failures = new ConcurrentLinkedQueue<>();

  private @Nullable List<NamespaceState> all;

  public TrashListing(GuardContext context) {
    this.context = context;
  }

  /** The namespaces that can be read, by name. If one is named, a failure to read it is thrown. */
  public List<NamespaceState> read(@Nullable String onlyNamespace) {
    return onlyNamespace == null
        ? all()
        : List.of(NamespaceState.read(context.metered, onlyNamespace));
  }

  /** All the namespaces that can be read, as they were at the first call. */
  public synchronized List<NamespaceState> all() {
    if (all == null) {
      all = readEach(list());
    }
    return all;
  }

  /** The names of the namespaces. */
  public List<String> list() {
    List<String> namespaces = new ArrayList<>();
    for (String place : Listings.forEach(context.metered::namespaces, namespaces::add)) {
      failures.add(new ScanFailure("namespaces in " + place, "the service can't reach it"));
    }
    return namespaces;
  }

  public List<NamespaceState> readEach(Collection<String> namespaces) {
    Map<String, NamespaceState> states = new ConcurrentSkipListMap<>();
    Parallel.forEach(
        namespaces,
        context.progress.start("reading the trash", namespaces.size()),
        name -> {
          try {
            states.put(name, NamespaceState.read(context.metered, name));
          } catch (NoSuchNamespaceException e) {
            // It was dropped since the listing, and its trash with it.
            states.remove(name);
          } catch (RuntimeException e) {
            Parallel.checkCancelled();
            failures.add(
                new ScanFailure("namespace " + context.names.namespace(name), Text.clause(e)));
          }
        });
    return List.copyOf(states.values());
  }

  /** What {@link #read} could not read. */
  public List<ScanFailure> failures() {
    return List.copyOf(failures);
  }

  /** Name, id, dropped at, dropped by, state, purge after, metadata location. Newest first. */
  public List<List<Object>> rows(NamespaceState state) {
    List<List<Object>> rows = new ArrayList<>();
    Set<String> stale = staleIds(state);
    for (TrashRecord record : Lists.reverse(state.records)) {
      rows.add(
          Arrays.asList(
              context.names.table(record.table()),
              record.id(),
              record.droppedAt(),
              record.droppedBy(),
              stale.contains(record.id()) ? "live" : record.describeState(),
              record.purgeAfter(),
              record.metadataLocation()));
    }
    for (String id : Iterables.concat(state.newerRecords, state.brokenRecords)) {
      rows.add(
          Arrays.asList(
              context.names.namespace(state.name), id, null, null, "unreadable", null, null));
    }
    return rows;
  }

  /** The records whose table is in fact live, as they are when a client dies before its drop. */
  private Set<String> staleIds(NamespaceState state) {
    Set<String> ids = ConcurrentHashMap.newKeySet();
    if (state.records.isEmpty()) {
      return ids;
    }
    try {
      Set<String> live = Listings.tables(context.metered, state.name);
      Parallel.forEach(
          state.records.stream()
              .map(TrashRecord::table)
              .filter(table -> live.contains(table.name()))
              .collect(Collectors.toSet()),
          table ->
              context.metered.tryLoad(table).stream()
                  .flatMap(
                      loaded ->
                          state
                              .matching(record -> record.isStaleFor(table, loaded.metadata()))
                              .stream())
                  .forEach(record -> ids.add(record.id())));
      return ids;
    } catch (ForbiddenException | BadRequestException | ServiceFailureException e) {
      // A table that is off limits or damaged must not hide the trash of its namespace.
      return ids;
    }
  }
}
