package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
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
import org.apache.iceberg.relocated.com.google.common.collect.Collections2;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run that purges tables in the trash. Its steps are numbered as in {@link DropCommand},
 * without step 5, since these tables are dropped already.
 */
public final class Sweep {
  private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);
  private static final int TABLES_AT_ONCE = 8;

  private final SweepCheck check;
  private final Scanner scanner;
  private final Trash trash;
  private final Trash trashWithoutWaits;
  private final FileIO storage;
  private final Names names;
  private final Policy policy;
  private final Progress.Factory progress;
  private final String id = TrashRecord.randomId();
  private final List<SweepEntry> entries = new ArrayList<>();

  /** {@code trash} keeps to the read share, which a cancelled sweep must not wait for. */
  public Sweep(
      SweepCheck check,
      Scanner scanner,
      Trash trash,
      Trash trashWithoutWaits,
      FileIO storage,
      Names names,
      Policy policy,
      Progress.Factory progress) {
    this.progress = progress;
    this.check = check;
    this.scanner = scanner;
    this.trash = trash;
    this.trashWithoutWaits = trashWithoutWaits;
    this.storage = storage;
    this.names = names;
    this.policy = policy;
  }

  public void run(Collection<NamespaceState> namespaces, Predicate<TrashRecord> selected) {
    try {
      mark(namespaces, selected);
      purge(scanScopes());
    } finally {
      release();
    }
  }

  /**
   * Step 1: reads each table's metadata and files, and marks its record so that an UNDROP backs
   * out.
   */
  public void mark(Collection<NamespaceState> namespaces, Predicate<TrashRecord> selected) {
    namespaces.forEach(
        state ->
            state.matching(selected).forEach(record -> entries.add(check.newEntry(record, state))));
    forEachOpen("reading dropped tables", check::load);
    amendRecords(record -> record.markedBy(id));
  }

  private Function<String, Scan> scanScopes() {
    if (open().stream().anyMatch(entry -> check.scope(entry) == Scope.CATALOG)) {
      Scan scan = scanner.newScan(null, Scan.Purpose.FULL).run();
      return namespace -> scan;
    }
    Map<String, Scan> scans = new HashMap<>();
    byNamespace(open())
        .keySet()
        .forEach(
            namespace -> scans.put(namespace, scanner.newScan(namespace, Scan.Purpose.FULL).run()));
    return namespace -> Objects.requireNonNull(scans.get(namespace));
  }

  /** Steps 2 to 6. Each namespace's scan must have begun after {@link #mark}. */
  public void purge(Function<String, Scan> scans) {
    // 2. Gather other tables' references.
    open().forEach(entry -> check.gather(entry, scans.apply(entry.record.namespace())));
    // 3. Decide. A dry run ends here.
    check.decide(entries);
    if (policy.isDryRun()) {
      forEachOpen("listing dropped tables", this::findUnreferencedFiles);
      return;
    }
    // 4. Record the purges. Confirm the records and the protection.
    amendRecords(
        record -> record.isMarkedBy(id) ? record.purgedBy(id, policy.keepsShared()) : record);
    check.decide(entries);
    SweepCheck.linkOwners(open());
    // 6. Delete.
    Set<String> going = SweepCheck.idsOf(open());
    forEachOpen(
        "purging dropped tables",
        entry -> delete(entry, scans.apply(entry.record.namespace()), going));
  }

  /** Step 7, however the others ended: clears the records, or makes the tables restorable again. */
  public void release() {
    if (!policy.isDryRun()) {
      Trash records = Thread.currentThread().isInterrupted() ? trashWithoutWaits : trash;
      Parallel.evenIfCancelled(
          () ->
              byNamespace(entries)
                  .forEach((namespace, group) -> release(records, namespace, group)));
    }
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
      trash.amend(namespace, recordsOf(group), change);
      NamespaceState after = trash.read(namespace);
      for (SweepEntry entry : group) {
        entry.facts.namespace(after.properties);
        TrashRecord stored = after.current(entry.record).orElse(null);
        if (stored == null
            || !stored.isMarkedBy(id)
            || !stored.isUnchangedSince(entry.record)
            || !change.apply(stored).value().equals(stored.value())) {
          entry.verdict =
              Verdict.of(Verdict.Action.DEFER, "another client has changed its record", null);
          entry.takenByOther = true;
        } else {
          entry.record = stored;
        }
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      String why = "its record can't be updated (" + Text.clause(e) + ")";
      group.forEach(entry -> entry.verdict = Verdict.of(Verdict.Action.DEFER, why, null));
    }
  }

  private static List<TrashRecord> recordsOf(Collection<SweepEntry> group) {
    return group.stream().map(entry -> entry.record).collect(Collectors.toList());
  }

  private void forEachOpen(String activity, Consumer<SweepEntry> action) {
    List<SweepEntry> open = open();
    Parallel.forEach(open, TABLES_AT_ONCE, progress.start(activity, open.size()), action);
  }

  private void delete(SweepEntry entry, Scan scan, Set<String> going) {
    check.confirm(entry, scan, going);
    if (!entry.isOpen()) {
      going.remove(entry.record.id());
      return;
    }
    Deletion deletion = new Deletion(planOf(entry), progress, storage);
    entry.deletion = deletion;
    deletion.run();
    if (deletion.isComplete()) {
      findUnreferencedFiles(entry);
    }
  }

  private void findUnreferencedFiles(SweepEntry entry) {
    entry.unreferencedFiles = UnreferencedFiles.find(planOf(entry), storage);
  }

  private static Plan planOf(SweepEntry entry) {
    return Objects.requireNonNull(Objects.requireNonNull(entry.verdict).plan);
  }

  private void release(Trash records, String namespace, List<SweepEntry> group) {
    records.tryUpdate(
        namespace, List.of(), recordsOf(Collections2.filter(group, SweepEntry::isCleared)));
    records.tryAmend(
        namespace,
        recordsOf(Collections2.filter(group, SweepEntry::shouldRestoreRecord)),
        record -> record.releasedBy(id));
    group.forEach(this::log);
  }

  private void log(SweepEntry entry) {
    entry.log(trash.auditLine("sweep", entry.record), names);
    entry.problem(names).ifPresent(problem -> LOG.warn("{}", problem.getMessage()));
    if (entry.isCleared()) {
      FileRow.describeKept(entry.rows())
          .ifPresent(
              kept ->
                  LOG.warn(
                      "Cleared dropped table {}, and kept: {}.", entry.record.nameIn(names), kept));
    }
  }

  public List<SweepEntry> entries() {
    return entries;
  }

  /** The records that are gone, or in a dry run would be. */
  Set<String> clearedIds() {
    return entries.stream()
        .filter(entry -> entry.isCleared() || (policy.isDryRun() && entry.isOpen()))
        .map(entry -> entry.record.id())
        .collect(Collectors.toSet());
  }

  /**
   * Throws the problem of the first such entry, with the others attached. A dry run never throws.
   */
  public void throwProblemsOf(Predicate<SweepEntry> which) {
    List<RuntimeException> problems =
        entries.stream()
            .filter(which)
            .flatMap(entry -> entry.problem(names).stream())
            .collect(Collectors.toList());
    if (!policy.isDryRun() && !problems.isEmpty()) {
      problems.stream().skip(1).forEach(problems.get(0)::addSuppressed);
      throw problems.get(0);
    }
  }

  /** Table, id, and then the columns of a {@link FileRow}. */
  public List<List<Object>> rows() {
    List<List<Object>> rows = new ArrayList<>();
    for (SweepEntry entry : entries) {
      entry
          .rows()
          .forEach(
              row ->
                  rows.add(row.valuesAfter(names.table(entry.record.table()), entry.record.id())));
    }
    return rows;
  }

  private List<SweepEntry> open() {
    return SweepCheck.open(entries);
  }

  private static Map<String, List<SweepEntry>> byNamespace(List<SweepEntry> some) {
    return some.stream()
        .collect(
            Collectors.groupingBy(
                entry -> entry.record.namespace(), TreeMap::new, Collectors.toList()));
  }
}
