package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Capacity;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.files.StoredManifest;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.purge.EmptyFolders;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.CheckedFiles;
import dev.lakerail.guard.rules.CleanupFacts;
import dev.lakerail.guard.rules.CleanupRules;
import dev.lakerail.guard.rules.PendingFlinkFiles;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.service.LoadedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Cleans live tables, for VACUUM and for both procedures. {@link #prepare} expires a table's
 * snapshots and finds its unused files. After a scan, {@link #finish} deletes those that may go.
 * For one statement. Thread-safe.
 */
final class TableCleanup {
  /** Hears what becomes of one table. */
  interface Listener {
    /** The expiry is committed, or in a dry run planned. */
    void expired(Expiry expiry);

    /** The rules leave the whole table alone. */
    void refused(Verdict verdict);

    /** What VACUUM has found in a table that it leaves to Google's table management. */
    default void leftToGoogle(TableMetadata metadata, UnusedFiles unused) {}

    /** The verdict on the expired files or on the orphans, and their deletion if there was one. */
    void decided(Verdict verdict, @Nullable Deletion deletion);
  }

  /** How many files' paths are held at once. A table of this size is read alone. */
  private static final int FILES_AT_ONCE = 1_000_000;

  private final GuardContext context;
  private final OwnerCheck owners;
  private final ReferenceCheck references;
  private final Policy policy;
  private final Capacity memory = new Capacity(FILES_AT_ONCE);

  TableCleanup(GuardContext context, Policy policy, OwnerCheck owners, ReferenceCheck references) {
    this.context = context;
    this.policy = policy;
    this.owners = owners;
    this.references = references;
  }

  /**
   * Empty if the rules leave the table alone.
   *
   * @param plan gives the metadata without the snapshots that are to expire
   * @param search null if no orphans are looked for
   */
  Optional<PendingCleanup> prepare(
      CleanupFacts known,
      LoadedTable first,
      UnaryOperator<TableMetadata> plan,
      @Nullable OrphanSearch search,
      @Nullable Erasure erasure,
      Listener listener) {
    FileIO io = first.io();
    CleanupFacts facts =
        known.with(table -> owners.checkLocation(table.withMetadata(first.metadata())));
    if (isRefused(facts, listener)) {
      readIfLeftToGoogle(facts, first, search, listener);
      return Optional.empty();
    }

    // 1. Look for other catalogs' markers and commits. An expiry would catch up with such a commit.
    TableMetadata metadata = first.metadata();
    MetadataFolder folder = null;
    try {
      folder = MetadataFolder.list(io, facts.table.folder);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      if (policy.isVacuum()) {
        throw e;
      }
      // A procedure goes on, to commit its expiry.
      facts = facts.with(table -> OwnerCheck.unlisted(table, Text.clause(e)));
    }
    if (folder != null) {
      List<String> markers = folder.otherCatalogs(context.service.catalogId());
      facts = facts.with(table -> table.with(table.ownership.markedBy(markers)));
      if (folder.newestAfter(metadata).isPresent()) {
        // It is usually this catalog's own, from a commit since the load.
        metadata = Expiry.reload(context, facts.table.id, metadata);
        facts = facts.behind(folder.newestAfter(metadata).orElse(null));
      }
    }
    if (isRefused(facts, listener)) {
      return Optional.empty();
    }

    // 2. Expire.
    if (erasure != null) {
      metadata = erasure.rewriteManifests(metadata);
    }
    Expiry expiry = expire(facts, metadata, io, plan);
    listener.expired(expiry);
    expiry.requireNoLostRefs(context, facts.table.id, io);

    // 3. Find the unused files.
    if (erasure != null && search != null && folder != null) {
      erasure.widen(search, expiry, folder);
    }
    UnusedFiles unused = findUnused(expiry, io, search, folder);
    facts = facts.with(table -> table.withMetadata(expiry.stored));
    if (!unused.isEmpty() && !expiry.committed) {
      String uuid = metadata.uuid();
      facts =
          facts.with(
              table ->
                  policy.isDryRun()
                      ? owners.tryEmptyCommit(table, uuid)
                      : owners.tryRealCommit(table, uuid));
    }
    return Optional.of(new PendingCleanup(io, facts, expiry, unused));
  }

  private void readIfLeftToGoogle(
      CleanupFacts facts, LoadedTable loaded, @Nullable OrphanSearch search, Listener listener) {
    if (policy.isVacuum() && CleanupRules.isLeftToGoogle(facts, policy)) {
      Expiry none = Expiry.dryRun(loaded.metadata(), UnaryOperator.identity());
      listener.leftToGoogle(loaded.metadata(), findUnused(none, loaded.io(), search, null));
    }
  }

  private boolean isRefused(CleanupFacts facts, Listener listener) {
    Optional<Verdict> refusal =
        CleanupRules.withoutScan(facts, policy)
            .filter(verdict -> verdict.is(Verdict.Action.REFUSE));
    refusal.ifPresent(listener::refused);
    return refusal.isPresent();
  }

  /** An expiry that is planned again goes by the table's properties as they are then. */
  private Expiry expire(
      CleanupFacts facts, TableMetadata metadata, FileIO io, UnaryOperator<TableMetadata> plan) {
    UnaryOperator<TableMetadata> allowed =
        base ->
            CleanupRules.allowsExpiry(facts.with(table -> table.withMetadata(base)), policy)
                ? plan.apply(base)
                : base;
    return policy.isDryRun()
        ? Expiry.dryRun(metadata, allowed)
        : Expiry.commit(context, facts.table.id, metadata, io, allowed);
  }

  private UnusedFiles findUnused(
      Expiry expiry, FileIO io, @Nullable OrphanSearch search, @Nullable MetadataFolder listed) {
    long files =
        expiry.before.snapshots().stream()
            .mapToLong(snapshot -> StoredManifest.listOf(snapshot).fileCount)
            .max()
            .orElse(0);
    return memory.use(
        Math.max(files, FILES_AT_ONCE / Parallel.READS),
        () -> {
          PendingFlinkFiles flink =
              new PendingFlinkFiles(
                  expiry.before, listed == null ? List.of() : listed.files, context.time.now());
          return UnusedFiles.find(new TableFiles(context), expiry, io, search, listed, flink);
        });
  }

  /**
   * Checks the table's unused files against the scan, deletes those that may go, and writes the
   * audit line.
   */
  void finish(PendingCleanup table, Scan scan, AuditLog.Line line, Listener listener) {
    CleanupCheck check = new CleanupCheck(context, policy, references, table);
    List<Deletion> deletions = new ArrayList<>();
    try {
      CheckResult result =
          CleanupRules.withoutScan(table.facts, policy).isEmpty()
              ? check.run(scan)
              : CheckResult.incomplete("it was not checked");
      if (isRefused(check.facts, listener)) {
        return;
      }
      for (FileSet files : List.of(table.unused.expired, table.unused.orphans)) {
        if (!files.isEmpty()) {
          String doubt =
              files.equals(table.unused.orphans)
                  ? table.unused.doubtAboutOrphans(context.names.table(table.summary.table))
                  : null;
          Verdict verdict =
              CleanupRules.decide(
                  check.facts,
                  new CheckedFiles(files, table.summary.folder, result),
                  doubt,
                  policy);
          listener.decided(verdict, delete(verdict, table.summary.io, deletions));
        }
      }
      if (policy.isVacuum()
          && table.unused.hasFolderObjects
          && result.isComplete()
          && !policy.isDryRun()) {
        EmptyFolders.deleteUnder(
            table.summary.io,
            table.summary.folder + "data/",
            context.time.now().minus(context.settings.orphanAge));
      }
    } finally {
      if (!deletions.isEmpty()) {
        Deletion.count(deletions, line);
        line.write(deletions.stream().allMatch(Deletion::isComplete) ? "deleted" : "failed");
      }
    }
  }

  private @Nullable Deletion delete(Verdict verdict, FileIO io, List<Deletion> begun) {
    Plan plan = verdict.plan;
    if (!verdict.is(Verdict.Action.DELETE)
        || plan == null
        || plan.deletableCount() == 0
        || policy.isDryRun()) {
      return null;
    }
    Deletion deletion = new Deletion(plan, context.progress, io);
    begun.add(deletion);
    deletion.run();
    return deletion;
  }
}
