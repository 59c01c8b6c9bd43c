package dev.lakerail.guard.maintenance;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.CleanupFacts;
import dev.lakerail.guard.rules.CleanupRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call of {@code expire_snapshots} or {@code remove_orphan_files}: a {@link TableCleanup} with
 * a quick scan.
 */
public final class ProcedureCall implements TableCleanup.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(ProcedureCall.class);

  private final GuardContext context;
  private final TableCleanup cleanup;
  private final Policy policy;
  private String subject = "";
  private @Nullable Verdict verdict;
  private Map<FileKind, Long> deleted = Map.of();

  public ProcedureCall(GuardContext context, Policy policy) {
    this.context = context;
    this.policy = policy;
    this.cleanup =
        new TableCleanup(
            context,
            policy,
            new OwnerCheck(context, new TrashListing(context)),
            new ReferenceCheck(context));
  }

  /** Returns how many files of each kind were deleted. */
  public Map<FileKind, Long> expireSnapshots(
      TableIdentifier table, Consumer<ExpireSnapshots> arguments) {
    run("expire_snapshots", table, io -> Expiry.plannedByIceberg(io, arguments), null);
    return deleted;
  }

  /** Returns the orphans that were deleted, or in a dry run would be. */
  public Iterable<String> removeOrphanFiles(TableIdentifier table, OrphanSearch search) {
    run("remove_orphan_files", table, io -> UnaryOperator.identity(), search);
    Plan plan = verdict != null && verdict.is(Verdict.Action.DELETE) ? verdict.plan : null;
    return plan == null
        ? List.of()
        : Iterables.transform(Iterables.filter(plan.files, plan::mayDelete), file -> file.path);
  }

  private void run(
      String procedure,
      TableIdentifier table,
      Function<FileIO, UnaryOperator<TableMetadata>> plan,
      @Nullable OrphanSearch search) {
    String name = context.names.table(table);
    subject = procedure + " on " + name;
    Future<LoadedTable> load = Parallel.start(() -> context.service.load(table));
    NamespaceState namespace =
        NamespaceState.tryRead(context.service, Names.namespaceOf(table)).orElse(null);
    CleanupFacts facts =
        new CleanupFacts(
            OwnerCheck.factsOf(context, table, namespace),
            search == null ? "expire snapshots" : "delete orphan files",
            true,
            null);
    LoadedTable loaded = Parallel.join(load);
    PendingCleanup pending =
        cleanup.prepare(facts, loaded, plan.apply(loaded.io()), search, null, this).orElseThrow();
    if (search == null) {
      warnOfExpiry(name, pending);
    }
    if (!pending.hasFiles()) {
      return;
    }
    Scan scan =
        new Scanner(context)
            .newQuickScan(
                CleanupRules.withoutScan(pending.facts, policy).isEmpty()
                    ? Scope.of(pending.facts.table, context.settings)
                    : Scope.NONE,
                table)
            .knowing(pending.referencedFolders)
            .run();
    AuditLog.Line line = context.log.line(procedure, name, pending.summary.metadataLocation);
    cleanup.finish(pending, scan, line, this);
    if (verdict != null && !verdict.is(Verdict.Action.DELETE) && !policy.isDryRun()) {
      line.reason(verdict.reason).write("deferred");
    }
  }

  private void warnOfExpiry(String name, PendingCleanup pending) {
    UnusedFiles unused = pending.unused;
    if (!CleanupRules.allowsExpiry(pending.facts, policy)) {
      LOG.warn(
          "{} expires nothing: {}.",
          subject,
          CleanupRules.withoutScan(pending.facts, policy).orElseThrow().reason);
    } else if (unused.doubtAboutOrphans(name) != null) {
      LOG.warn(
          "{} keeps the files that it can't account for: {}.",
          subject,
          unused.doubtAboutOrphans(name));
    }
  }

  @Override
  public void expired(Expiry expiry) {}

  @Override
  public void refused(Verdict refusal) {
    throw refusal.refusal();
  }

  @Override
  public void decided(Verdict decided, @Nullable Deletion deletion) {
    verdict = decided;
    if (decided.is(Verdict.Action.DELETE)) {
      FileRow.describeKept(decided.rows())
          .ifPresent(kept -> LOG.warn("{} keeps {}.", subject, kept));
    } else if (decided.is(Verdict.Action.DEFER)) {
      LOG.warn(
          "{}",
          ErrorCode.PURGE_UNCHECKED.message(
              "%s deletes no file, since %s. VACUUM CATALOG %s deletes them later, if it can read"
                  + " the whole catalog.",
              subject, decided.reason, context.names.catalog()));
    } else {
      LOG.warn("{} deletes no file: {}.", subject, decided.reason);
    }
    if (deletion != null) {
      if (!deletion.isComplete()) {
        throw ErrorCode.PURGE_INCOMPLETE.exception(
            "%s could not delete all of its files: %s. The table is sound. Remove the cause; VACUUM"
                + " or remove_orphan_files then deletes the rest.",
            subject, deletion.describeFailure());
      }
      deleted = deletion.deleted();
    }
  }
}
