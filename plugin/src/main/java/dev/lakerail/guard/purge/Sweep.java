package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;

/**
 * One run that purges tables in the trash. Its steps are numbered as in {@link DropCommand},
 * without step 5, since these tables are dropped already.
 */
public final class Sweep {
  private static final int TABLES_AT_ONCE = 8;

  public final List<SweepEntry> entries = new ArrayList<>();

  private final String id = TrashRecord.randomId();
  private final GuardContext context;
  private final Policy policy;
  private final OwnerCheck owners;
  private final ReferenceCheck references;
  private final Trash trash;
  private Map<String, FileIO> storages = Map.of();

  public Sweep(GuardContext context, Policy policy, TrashListing namespaces) {
    this.context = context;
    this.policy = policy;
    this.owners = new OwnerCheck(context, namespaces);
    this.references = new ReferenceCheck(context);
    this.trash = new Trash(context, context.metered);
  }

  /** Gives it storage access for some records, by their ids, which was taken before their drops. */
  Sweep using(Map<String, FileIO> byRecord) {
    storages = byRecord;
    return this;
  }

  public Sweep run(Collection<NamespaceState> namespaces, Predicate<TrashRecord> selected) {
    try {
      mark(namespaces, selected);
      purge(scanScopes());
      return this;
    } finally {
      release();
    }
  }

  /**
   * Step 1: reads each table's metadata and files, and marks its record so that an UNDROP backs
   * out.
   */
  public void mark(Collection<NamespaceState> namespaces, Predicate<TrashRecord> selected) {
    for (NamespaceState state : namespaces) {
      state
          .matching(selected)
          .forEach(record -> entries.add(new SweepEntry(context, policy, record, state)));
    }
    forEachOpen(
        "reading dropped tables", entry -> entry.load(owners, storages.get(entry.record.id())));
    amendRecords(record -> record.markedBy(id));
  }

  private Function<String, Scan> scanScopes() {
    Scanner scanner = new Scanner(context);
    if (open().stream().anyMatch(entry -> entry.scope() == Scope.CATALOG)) {
      Scan scan = scanner.newScan(null, Scan.Purpose.FULL).run();
      return namespace -> scan;
    }
    Map<String, Scan> scans =
        Maps.toMap(
            byNamespace(open()).keySet(),
            namespace -> scanner.newScan(namespace, Scan.Purpose.FULL).run());
    return namespace -> Objects.requireNonNull(scans.get(namespace));
  }

  /** Steps 2 to 6. Each namespace's scan must have begun after {@link #mark}. */
  public void purge(Function<String, Scan> scans) {
    // 2. Gather other tables' references.
    open().forEach(entry -> entry.gather(scans.apply(entry.record.namespace()), references));

    // 3. Decide.
    decide();

    // 4. Record the purges. Confirm the records and the protection.
    amendRecords(
        record -> record.isMarkedBy(id) ? record.purgedBy(id, policy.keepsShared()) : record);
    Map<String, SweepEntry> going = decide();
    going.values().forEach(entry -> entry.linkBorrowers(going));

    // 6. Delete. That can take minutes, so each table is first held against what has changed.
    Set<String> stillGoing = Sets.newConcurrentHashSet(going.keySet());
    forEachOpen(
        "purging dropped tables",
        entry -> {
          entry.checkMarkers(owners);
          entry.gather(scans.apply(entry.record.namespace()), references);
          entry.decide(stillGoing);
          if (entry.isOpen()) {
            entry.delete();
          } else {
            stillGoing.remove(entry.record.id());
          }
        });
  }

  /**
   * Tables that are swept together don't block each other, so one refusal can lead to others.
   * Returns those that go.
   */
  private Map<String, SweepEntry> decide() {
    Map<String, SweepEntry> going = new HashMap<>();
    open().forEach(entry -> going.put(entry.record.id(), entry));
    do {
      going.values().forEach(entry -> entry.decide(going.keySet()));
    } while (going.values().removeIf(entry -> !entry.isOpen()));
    return going;
  }

  /** A record that another client has changed or removed meanwhile drops out of the sweep. */
  private void amendRecords(UnaryOperator<TrashRecord> change) {
    if (!policy.isDryRun()) {
      Parallel.forEach(
          byNamespace(open()).entrySet(),
          group -> amendRecords(group.getKey(), group.getValue(), change));
    }
  }

  private void amendRecords(
      String namespace, List<SweepEntry> group, UnaryOperator<TrashRecord> change) {
    group.forEach(entry -> entry.marked = true);
    try {
      trash.amend(namespace, records(group, entry -> true), change);
      NamespaceState after = trash.read(namespace);
      Predicate<TrashRecord> isAsWritten =
          now -> now.isMarkedBy(id) && change.apply(now).value().equals(now.value());
      group.forEach(entry -> entry.confirm(after, isAsWritten));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      String why = "its record can't be updated (" + Text.clause(e) + ")";
      group.forEach(entry -> entry.defer(why));
    }
  }

  /** Step 7, however the others ended: clears the records, or makes the tables restorable again. */
  public void release() {
    // A cancelled sweep must not wait for the read share.
    Trash quick = Thread.currentThread().isInterrupted() ? new Trash(context) : trash;
    if (!policy.isDryRun()) {
      Parallel.evenIfCancelled(
          () ->
              byNamespace(entries).forEach((namespace, group) -> release(quick, namespace, group)));
    }
  }

  private void release(Trash quick, String namespace, List<SweepEntry> group) {
    quick.tryUpdate(namespace, List.of(), records(group, SweepEntry::isCleared));
    quick.tryAmend(
        namespace,
        records(group, SweepEntry::shouldRestoreRecord),
        record -> record.releasedBy(id));
    group.forEach(entry -> entry.log(trash.auditLine("sweep", entry.record)));
  }

  /** The ids of the records that are gone, or in a dry run would be. */
  Set<String> clearedIds() {
    return records(entries, entry -> entry.isCleared() || (policy.isDryRun() && entry.isOpen()))
        .stream()
        .map(TrashRecord::id)
        .collect(Collectors.toSet());
  }

  /**
   * Table, id, and then the columns of a {@link FileRow}. Unless this is a dry run, it throws the
   * problem of the first entry that {@code fails}, with the others attached.
   */
  public List<List<Object>> rows(Predicate<SweepEntry> fails) {
    List<RuntimeException> problems =
        entries.stream()
            .filter(fails)
            .flatMap(entry -> entry.problem().stream())
            .collect(Collectors.toList());
    if (!policy.isDryRun() && !problems.isEmpty()) {
      problems.stream().skip(1).forEach(problems.get(0)::addSuppressed);
      throw problems.get(0);
    }
    List<List<Object>> rows = new ArrayList<>();
    for (SweepEntry entry : entries) {
      String name = context.names.table(entry.record.table());
      entry.rows().forEach(row -> rows.add(row.valuesAfter(name, entry.record.id())));
    }
    return rows;
  }

  private void forEachOpen(String activity, Consumer<SweepEntry> action) {
    List<SweepEntry> open = open();
    Parallel.forEach(open, TABLES_AT_ONCE, context.progress.start(activity, open.size()), action);
  }

  private List<SweepEntry> open() {
    return entries.stream().filter(SweepEntry::isOpen).collect(Collectors.toList());
  }

  private static List<TrashRecord> records(List<SweepEntry> some, Predicate<SweepEntry> chosen) {
    return some.stream().filter(chosen).map(entry -> entry.record).collect(Collectors.toList());
  }

  private static Map<String, List<SweepEntry>> byNamespace(List<SweepEntry> some) {
    return some.stream()
        .collect(
            Collectors.groupingBy(
                entry -> entry.record.namespace(), TreeMap::new, Collectors.toList()));
  }
}
