package dev.lakerail.guard.references;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Keeps track of which listed names a scan must load, and of when its view is stable. A name is no
 * proof of which table it is, so a name is forgotten whenever it may have changed hands.
 *
 * <p>It does no I/O. Thread-safe.
 */
final class KnownNames {
  /** After this many rounds in a row in which every load worked, temporary tables are tolerated. */
  private static final int CLEAN_ROUNDS = 3;

  private final int mostReloads;

  /** The table id that each loaded name had. */
  private final Map<TableIdentifier, String> loaded = new HashMap<>();

  private final Set<TableIdentifier> unloadable = new HashSet<>();
  private final Set<TableIdentifier> failed = new HashSet<>();

  /** Listed but not found: in the last round, and in this one. */
  private Set<TableIdentifier> notFoundBefore = Set.of();

  private Set<TableIdentifier> notFound = new HashSet<>();
  private Set<TableIdentifier> listed = Set.of();
  private Set<TableIdentifier> toLoad = Set.of();
  private int rounds;
  private int cleanRounds;
  private boolean grew;
  private boolean needsAnotherRound;

  /** Above {@code mostReloads} names, a table that vanishes is looked for only in its namespace. */
  KnownNames(int mostReloads) {
    this.mostReloads = mostReloads;
  }

  /** Takes a listing, and returns the names to load. */
  synchronized Set<TableIdentifier> beginRound(Set<TableIdentifier> listing) {
    rounds++;
    grew = listing.size() > listed.size();
    listed = listing;
    needsAnotherRound = false;
    notFoundBefore = notFound;
    notFound = new HashSet<>();
    loaded.keySet().retainAll(listing);
    unloadable.retainAll(listing);

    notFoundBefore.stream().filter(name -> !listing.contains(name)).forEach(this::vanished);
    // An unloadable name is tried in every round: two tables may have left it, one after the other.
    toLoad =
        listing.stream()
            .filter(name -> !loaded.containsKey(name) && !failed.contains(name))
            .collect(Collectors.toSet());
    return toLoad;
  }

  /** A table left its name before it was loaded, and may have taken a name that was loaded. */
  private void vanished(TableIdentifier table) {
    boolean all = loaded.size() <= mostReloads;
    Predicate<TableIdentifier> candidate =
        name -> all || name.namespace().equals(table.namespace());
    loaded.keySet().removeIf(candidate);
    unloadable.removeIf(candidate);
  }

  synchronized void loaded(TableIdentifier table, String uuid) {
    if (unloadable.remove(table)) {
      vanished(table);
      needsAnotherRound = true;
    }
    loaded.put(table, uuid);
  }

  /** The table is damaged if this happens twice in a row. Until then it may just have moved. */
  synchronized void notFound(TableIdentifier table) {
    if (unloadable.contains(table)) {
      return;
    }
    if (notFoundBefore.contains(table)) {
      unloadable.add(table);
    } else {
      notFound.add(table);
    }
    needsAnotherRound = true;
  }

  synchronized void failed(TableIdentifier table) {
    loaded.remove(table);
    failed.add(table);
  }

  /** Has the next round load this name again. */
  synchronized void forget(TableIdentifier table) {
    loaded.remove(table);
    needsAnotherRound = true;
  }

  /** Takes a trash record that no earlier round saw. Its name may have been used again. */
  synchronized void dropped(TableIdentifier table, String uuid) {
    if (!listed.contains(table)) {
      return;
    }

    // The first round sees all the old records too, which say nothing about today's tables.
    if (rounds > 1 || uuid.equals(loaded.get(table))) {
      loaded.remove(table);
      unloadable.remove(table);
      needsAnotherRound |= !toLoad.contains(table);
    }
  }

  /** Whether every table of this round's listing has been seen, and the scan may end. */
  synchronized boolean endRound() {
    for (TableIdentifier name : notFoundBefore) {
      if (listed.contains(name) && !unloadable.contains(name)) {
        vanished(name);
        needsAnotherRound = true;
      }
    }
    cleanRounds = needsAnotherRound ? 0 : cleanRounds + 1;
    // Temporary tables bring new names to every listing, but they don't make it grow.
    return !needsAnotherRound
        && (unloadable.containsAll(toLoad) || (cleanRounds >= CLEAN_ROUNDS && !grew));
  }

  synchronized Set<TableIdentifier> unloadable() {
    return Set.copyOf(unloadable);
  }

  synchronized Set<TableIdentifier> failed() {
    return Set.copyOf(failed);
  }
}
