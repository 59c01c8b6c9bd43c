package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Time;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.LoadedTable;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;

/**
 * Finds the live and the restorable tables of a scope, while other clients change it. It serves one
 * statement.
 *
 * <p>A scan goes in rounds. Each lists the tables, then loads the names that it does not know and
 * reads the trash. It ends with a round that finds nothing new, and every table that any round saw
 * counts. That is how it sees a table that is renamed, dropped or undropped as it is read.
 *
 * <p>By then its first loads can be minutes old. So whatever deletes asks for {@link #latest}.
 */
public final class Scan {
  public enum Purpose {
    /** Fails rather than take more than a minute's reads. */
    QUICK,
    /** Takes as long as it must, but stops at its first failure. */
    FULL,
    /** Reads all that it can, whatever fails. */
    THOROUGH
  }

  /** Gets each table as it is loaded, on many threads, and may commit to it. */
  public interface Visitor {
    /** A visitor that has read the table's manifests returns the result, so that none is reread. */
    Optional<ReferencedFolders> visit(TableIdentifier table, LoadedTable loaded);
  }

  private static final int MOST_ROUNDS = 10;

  /** How long a look at storage is good for. */
  private static final Duration FRESH = Duration.ofSeconds(10);

  /**
   * How long the listing of the tables is good for. It costs quota, so it is repeated less often.
   */
  private static final Duration LISTING_FRESH = Duration.ofMinutes(1);

  private final ScopeLister lister;
  private final TableReader tables;
  private final TrashReader trash;
  private final KnownNames known;
  private final ScanFailures failures;
  private final LastLook lastLook;
  private final Time time;

  private boolean forOneTable;
  private @Nullable ScanResult result;
  private Instant begunAt = Instant.EPOCH;
  private Instant listedAt = Instant.EPOCH;
  private Instant freshUntil = Instant.EPOCH;

  /** With no namespaces given, it scans all of them. */
  Scan(
      GuardContext context,
      @Nullable List<String> namespaces,
      Purpose purpose,
      ScanFailures failures) {
    int readsPerMinute = context.settings.readsPerMinute;
    this.failures = failures;
    this.known = new KnownNames(readsPerMinute / 3);
    this.lister =
        new ScopeLister(
            context.metered,
            failures,
            namespaces,
            purpose == Purpose.QUICK ? readsPerMinute : Integer.MAX_VALUE);
    this.tables = new TableReader(context, purpose, known, failures);
    this.trash = new TrashReader(context.metered, failures);
    this.lastLook = new LastLook(context, failures);
    this.time = context.time;
  }

  /** Spares the scan the reading of a table that its caller knows. The result has the table too. */
  public Scan knowing(ReferencedFolders table) {
    known.loaded(table.table, table.uuid);
    tables.add(table);
    forOneTable = true;
    return this;
  }

  /** Whether the scan was given one table by {@link #knowing}. */
  public boolean isForOneTable() {
    return forOneTable;
  }

  public Scan visitedBy(Visitor visitor) {
    tables.visitor = visitor;
    return this;
  }

  public Scan run() {
    return begin().finish();
  }

  /** The first round. Slow work belongs between this and {@link #finish}, not after that. */
  public Scan begin() {
    begunAt = time.now();
    round();
    return this;
  }

  public Scan finish() {
    for (int rounds = 1; !failures.endTheScan() && !round(); rounds++) {
      if (rounds == MOST_ROUNDS) {
        failures.addKeptChanging(MOST_ROUNDS);
        break;
      }
    }
    tables.visitor = TableReader.NO_VISITOR;
    listedAt = time.now();
    result = collect();
    return this;
  }

  public boolean hasFailed() {
    return !failures.all().isEmpty();
  }

  /** What the finished scan has found so far. It makes no request. */
  public synchronized ScanResult result() {
    return Objects.requireNonNull(result, "the scan has not finished");
  }

  /** The result of a scan that took only seconds, and otherwise {@link #latest}. */
  public ScanResult recent() {
    return time.since(begunAt).compareTo(FRESH) < 0 ? result() : latest();
  }

  /**
   * The result with every commit up to some seconds ago. It stays the same object while nothing
   * changes. Thread-safe.
   */
  public synchronized ScanResult latest() {
    if (hasFailed() || time.now().isBefore(freshUntil)) {
      return result();
    }
    if (time.since(listedAt).compareTo(LISTING_FRESH) > 0) {
      finish();
    }
    // A look that had much to read is old at its own end, so a second one follows.
    for (int look = 0; look < 2; look++) {
      Instant start = time.now();
      boolean changed = lastLook.take(result());
      Duration took = time.since(start);
      // In a very large catalog, two thirds of the time is left for the caller's work.
      freshUntil = time.now().plus(Collections.max(List.of(FRESH, took.multipliedBy(2))));
      if (changed) {
        result = collect();
      }
      if (!changed || took.compareTo(FRESH) < 0) {
        break;
      }
    }
    return result();
  }

  /**
   * Applies a check to the latest result, and once more if that has changed while the check ran.
   */
  public <T> T checkLatest(Function<ScanResult, T> check) {
    ScanResult first = latest();
    T answer = check.apply(first);
    ScanResult second = latest();
    return second.equals(first) ? answer : check.apply(second);
  }

  private ScanResult collect() {
    Map<String, NamespaceState> namespaces = new HashMap<>(trash.states);
    namespaces.keySet().removeIf(namespace -> !lister.isWhollyListed(namespace));
    return new ScanResult(
        Iterables.concat(tables.seen(), trash.restorable.values(), lastLook.laterStates),
        known.unloadable(),
        known.failed(),
        failures.all(),
        namespaces,
        lastLook.otherCatalogs);
  }

  /** Returns whether the scan has a stable view. */
  private boolean round() {
    try {
      return !failures.endTheScan() && read(lister.namespaces());
    } catch (TooLargeException e) {
      failures.addTooLarge(String.valueOf(e.getMessage()));
      return false;
    }
  }

  private boolean read(List<String> namespaces) {
    Set<TableIdentifier> listed = lister.tables(namespaces);
    if (failures.endTheScan()) {
      return false;
    }
    Set<TableIdentifier> unknown = known.beginRound(listed);
    Future<List<TrashRecord>> newRecords = Parallel.start(() -> trash.read(namespaces));
    try {
      tables.read(unknown);
      Parallel.join(newRecords).forEach(record -> known.dropped(record.table(), record.uuid()));
    } finally {
      newRecords.cancel(true);
    }
    return known.endRound();
  }
}
