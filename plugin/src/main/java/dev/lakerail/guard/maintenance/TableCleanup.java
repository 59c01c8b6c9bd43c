package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Time;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.files.StoredManifest;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Cleans live tables, for VACUUM and for both procedures. {@link #prepare} expires a table's
 * snapshots and finds its unused files. After a scan, {@link #finish} deletes those that may go.
 * For one statement. Thread-safe.
 */
public final class TableCleanup {
  /** Hears what becomes of one table. */
  interface Listener {
    /** The expiry is committed, or in a dry run planned. */
    void expired(Expiry expiry);

    /** The rules leave the whole table alone. */
    void refused(Verdict verdict);

    /** The verdict on the expired files or on the orphans, and their deletion if there was one. */
    void decided(Verdict verdict, @Nullable Deletion deletion);
  }

  static final int TABLES_AT_ONCE = 16;

  /** How many files' paths are held at once. A table of this size is read alone. */
  private static final int FILES_AT_ONCE = 1_000_000;

  private final Service service;
  private final Names names;
  private final TableFiles tableFiles;
  private final OwnerCheck owners;
  private final CleanupCheck check;
  private final Progress.Factory progress;
  private final Policy policy;
  private final Time time;
  private final Semaphore memory = new Semaphore(FILES_AT_ONCE, true);

  public TableCleanup(
      Service service,
      Names names,
      TableFiles tableFiles,
      OwnerCheck owners,
      CleanupCheck check,
      Progress.Factory progress,
      Policy policy,
      Time time) {
    this.service = service;
    this.names = names;
    this.tableFiles = tableFiles;
    this.owners = owners;
    this.check = check;
    this.progress = progress;
    this.policy = policy;
    this.time = time;
  }

  Facts facts(TableIdentifier table, @Nullable Map<String, String> namespaceProperties) {
    return new Facts(table, names, service.warehouse())
        .federated(service.isFederated())
        .namespace(namespaceProperties);
  }

  /**
   * Empty if the rules leave the table alone.
   *
   * @param plan gives the metadata without the snapshots that are to expire
   * @param search null if no orphans are looked for
   */
  Optional<PendingCleanup> prepare(
      TableIdentifier table,
      LoadedTable first,
      Facts facts,
      UnaryOperator<TableMetadata> plan,
      @Nullable OrphanSearch search,
      Listener listener) {
    Operation operation =
        search == null || policy.isVacuum() ? Operation.EXPIRE : Operation.REMOVE_ORPHANS;
    if (isRefused(operation, owners.addNamespaces(facts.metadata(first.metadata())), listener)) {
      return Optional.empty();
    }
    // This comes before the commit, which would catch up with another catalog's.
    MetadataFolder folder = listMetadata(facts, first.io());
    LoadedTable loaded = folder == null ? first : lookForOtherWriters(table, first, folder, facts);
    if (isRefused(operation, facts, listener)) {
      return Optional.empty();
    }
    UnaryOperator<TableMetadata> allowed =
        base ->
            DeletionRules.allowsExpiry(facts.metadata(base), policy, time.now())
                ? plan.apply(base)
                : base;
    Expiry expiry =
        policy.isDryRun()
            ? Expiry.dryRun(loaded.metadata(), allowed)
            : Expiry.commit(service, names, table, loaded.metadata(), allowed);
    listener.expired(expiry);
    expiry.requireNoLostRefs(service, names, table, loaded.io());
    PendingCleanup pending =
        new PendingCleanup(
            table,
            loaded.io(),
            facts.metadata(expiry.stored),
            expiry,
            findUnused(expiry, loaded.io(), search, folder));
    if (pending.hasFiles() && !expiry.committed) {
      String uuid = pending.summary.uuid;
      facts.refusesCommits(
          policy.isDryRun()
              ? owners.refusesEmptyCommit(table, uuid)
              : owners.refusesRealCommit(table, uuid));
    }
    facts.doubtAboutOrphans(pending.unused.doubtAboutOrphans(names.table(table)));
    return Optional.of(pending);
  }

  private boolean isRefused(Operation operation, Facts facts, Listener listener) {
    Verdict verdict = DeletionRules.decide(operation, facts, policy, time.now());
    if (verdict.is(Verdict.Action.REFUSE)) {
      listener.refused(verdict);
    }
    return verdict.is(Verdict.Action.REFUSE);
  }

  /** Null if the folder can't be listed. A procedure goes on then, to commit its expiry. */
  private @Nullable MetadataFolder listMetadata(Facts facts, FileIO io) {
    try {
      return MetadataFolder.list(io, facts.folder());
    } catch (RuntimeException e) {
      if (policy.isVacuum()) {
        throw e;
      }
      OwnerCheck.unlisted(facts, e);
      return null;
    }
  }

  /**
   * A newer metadata file is usually this catalog's own, from a commit since the load. A second
   * load tells.
   */
  private LoadedTable lookForOtherWriters(
      TableIdentifier table, LoadedTable first, MetadataFolder folder, Facts facts) {
    facts.otherCatalogs(folder.otherCatalogs(service.catalogId()));
    if (folder.newestAfter(first.metadata()).isEmpty()) {
      return first;
    }
    LoadedTable loaded = service.load(table);
    Expiry.requireSameTable(first.metadata(), loaded.metadata(), names.table(table));
    facts
        .metadata(loaded.metadata())
        .newerMetadata(folder.newestAfter(loaded.metadata()).orElse(null));
    return loaded;
  }

  private UnusedFiles findUnused(
      Expiry expiry, FileIO io, @Nullable OrphanSearch search, @Nullable MetadataFolder listed) {
    long files =
        expiry.before.snapshots().stream()
            .mapToLong(snapshot -> StoredManifest.listOf(snapshot).fileCount)
            .max()
            .orElse(0);
    int weight = (int) Math.min(FILES_AT_ONCE, Math.max(files, FILES_AT_ONCE / TABLES_AT_ONCE));
    try {
      memory.acquire(weight);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    try {
      return UnusedFiles.find(tableFiles, expiry, io, search, listed);
    } finally {
      memory.release(weight);
      MetadataFiles.releaseClients(io);
    }
  }

  /**
   * Checks the table's unused files against the scan, deletes those that may go, and writes the
   * audit line.
   */
  void finish(PendingCleanup table, Scan scan, AuditLog.Line line, Listener listener) {
    List<Deletion> deletions = new ArrayList<>();
    try {
      if (DeletionRules.needsFiles(Operation.EXPIRE, table.facts, policy, time.now())) {
        check.gather(table, scan);
      }
      if (!isRefused(Operation.EXPIRE, table.facts, listener)) {
        delete(Operation.EXPIRE, table, table.unused.expired, deletions, listener);
        delete(Operation.REMOVE_ORPHANS, table, table.unused.orphans, deletions, listener);
      }
    } finally {
      MetadataFiles.releaseClients(table.summary.io);
      if (!deletions.isEmpty()) {
        Deletion.count(deletions, line);
        line.write(deletions.stream().allMatch(Deletion::isComplete) ? "deleted" : "failed");
      }
    }
  }

  private void delete(
      Operation operation,
      PendingCleanup table,
      FileSet candidates,
      List<Deletion> deletions,
      Listener listener) {
    if (candidates.isEmpty()) {
      return;
    }
    Verdict verdict =
        DeletionRules.decide(operation, table.facts.files(candidates), policy, time.now());
    Plan plan = verdict.plan;
    Deletion deletion = null;
    if (verdict.is(Verdict.Action.DELETE)
        && plan != null
        && plan.deletableCount() > 0
        && !policy.isDryRun()) {
      deletion = new Deletion(plan, progress, table.summary.io);
      deletions.add(deletion);
      deletion.run();
    }
    listener.decided(verdict, deletion);
  }
}
