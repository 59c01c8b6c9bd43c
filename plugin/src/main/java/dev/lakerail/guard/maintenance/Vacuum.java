package dev.lakerail.guard.maintenance;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.purge.Sweep;
import dev.lakerail.guard.purge.SweepEntry;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.CleanupFacts;
import dev.lakerail.guard.rules.ExpiryRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.ScanFailure;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.jspecify.annotations.Nullable;

/** One VACUUM statement. It scans the whole catalog once, whatever part of it is cleaned. */
public final class Vacuum {
  private static final Duration SHORTEST_CATALOG_RETENTION = Duration.ofDays(1);
  private static final int LARGE_DELETIONS_AT_ONCE = 16;

  private final GuardContext context;
  private final TrashListing trash;
  private final TableCleanup cleanup;
  private final AbandonedFolders folders;
  private final UpdatePermissions permissions;
  private final Consumer<TableIdentifier> afterExpiry;
  private final Policy policy;
  private final VacuumReport report = new VacuumReport();

  /** {@code afterExpiry} is told of each table that may have lost snapshots, from many threads. */
  public Vacuum(GuardContext context, Policy policy, Consumer<TableIdentifier> afterExpiry) {
    this.context = context;
    this.policy = policy;
    this.afterExpiry = afterExpiry;
    this.trash = new TrashListing(context);
    OwnerCheck owners = new OwnerCheck(context, trash);
    ReferenceCheck references = new ReferenceCheck(context);
    this.cleanup = new TableCleanup(context, policy, owners, references);
    this.folders = new AbandonedFolders(context, policy, owners, references, report);
    this.permissions = new UpdatePermissions(context.metered);
  }

  /** Cleans one namespace, or all if that is null. */
  public List<List<Object>> catalog(@Nullable String onlyNamespace, @Nullable Duration retain) {
    if (retain != null && retain.compareTo(SHORTEST_CATALOG_RETENTION) < 0) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot vacuum catalog %s with RETAIN under one day: running queries could lose their"
              + " files, and no accident could be undone. Nothing was changed. Give a day or more,"
              + " or use VACUUM TABLE for one table.",
          context.names.catalog());
    }
    Retention retention =
        new Retention(Objects.requireNonNullElse(retain, policy.settings.vacuumRetain), null);
    return finish(
        onlyNamespace == null ? context.names.catalog() : context.names.namespace(onlyNamespace),
        () -> cleanCatalog(trash.read(onlyNamespace), retention));
  }

  private void cleanCatalog(List<NamespaceState> namespaces, Retention retention) {
    Sweep sweep = new Sweep(context, policy, trash);
    trash.failures().forEach(this::reportFailure);
    Queue<PendingCleanup> pending = new ConcurrentLinkedQueue<>();
    Scan scan =
        new Scanner(context)
            .newScan(null, Scan.Purpose.THOROUGH)
            .visitedBy(expiring(namespaces, retention, pending));
    try {
      // 1. Mark the purges that are due.
      sweep.mark(namespaces, this::isSwept);
      // 2. Scan the catalog, expiring each table as it is loaded, and list the folders meanwhile.
      Parallel.alongside(() -> folders.list(namespaces), scan::begin);
      scan.finish();
      // 3. Finish the sweep.
      sweep.purge(namespace -> scan);
    } finally {
      sweep.release();
    }
    sweep.entries.forEach(this::reportSwept);
    // 4. Clean each table.
    deleteFiles(pending, scan, retention);
    // 5. Clean the abandoned folders.
    folders.clean(scan);
    // 6. Report what could not be read.
    scan.result().failures.forEach(this::reportFailure);
    Set<String> cleaned = namespaces.stream().map(state -> state.name).collect(Collectors.toSet());
    scan.result().unloadable.stream()
        .filter(table -> cleaned.contains(Names.namespaceOf(table)))
        .forEach(this::reportUnloadable);
  }

  /**
   * Commits the expiry of each table in these namespaces, once, and notes those that have files to
   * delete.
   */
  private Scan.Visitor expiring(
      List<NamespaceState> namespaces, Retention retention, Queue<PendingCleanup> pending) {
    Map<String, NamespaceState> byName = Maps.uniqueIndex(namespaces, state -> state.name);
    Set<String> visited = ConcurrentHashMap.newKeySet();
    return (table, loaded) -> {
      NamespaceState namespace = byName.get(Names.namespaceOf(table));
      if (namespace == null || !visited.add(table + " " + loaded.metadata().uuid())) {
        return Optional.empty();
      }
      Optional<PendingCleanup> work = expire(table, loaded, namespace, retention, null);
      afterExpiry.accept(table);
      work.filter(PendingCleanup::needsFinishing).ifPresent(pending::add);
      return work.map(found -> found.referencedFolders);
    };
  }

  /** Empty if the table is skipped or fails. */
  private Optional<PendingCleanup> expire(
      TableIdentifier table,
      LoadedTable loaded,
      NamespaceState namespace,
      Retention retention,
      @Nullable Erasure erasure) {
    TableRows rows = new TableRows(context, report, table, retention);
    try {
      // Taken before the listings, so that a long VACUUM never takes a newer file for an orphan.
      Instant now = context.time.now();
      Optional<PendingCleanup> work =
          cleanup.prepare(
              new CleanupFacts(
                  OwnerCheck.factsOf(context, table, namespace),
                  "vacuum",
                  permissions.mayUpdate(table),
                  null),
              loaded,
              base -> ExpiryRules.expire(base, retention.byDefault, retention.forced, now),
              new OrphanSearch(now.minus(policy.settings.orphanAge)),
              erasure,
              rows);
      work.ifPresentOrElse(
          found -> rows.found(found.unused), () -> rows.skipped(loaded.metadata()));
      return work;
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      rows.add(Outcome.SKIP, "another client has dropped it meanwhile");
    } catch (ForbiddenException e) {
      Parallel.checkCancelled();
      rows.add(Outcome.SKIP, "the caller may not change it: " + Text.clause(e));
    } catch (BadRequestException e) {
      Parallel.checkCancelled();
      boolean bigQuerys = context.service.warehouse().isBigQuery();
      rows.add(
          bigQuerys ? Outcome.SKIP : Outcome.FAIL,
          (bigQuerys ? "it accepts no commits, so it may be one of BigQuery's own tables: " : "")
              + Text.clause(e));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      rows.add(Outcome.FAIL, Text.clause(e));
    }
    return Optional.empty();
  }

  /** Large deletions share the bucket's rate, so with many at once each would trail its check. */
  private void deleteFiles(Collection<PendingCleanup> tables, Scan scan, Retention retention) {
    Progress progress = context.progress.start("cleaning up tables", tables.size());
    Consumer<PendingCleanup> delete = table -> deleteFiles(table, scan, retention);
    Map<Boolean, List<PendingCleanup>> isFew =
        tables.stream().collect(Collectors.partitioningBy(table -> table.unused.areFew()));
    Parallel.forEach(isFew.getOrDefault(true, List.of()), Parallel.SMALL_JOBS, progress, delete);
    Parallel.forEach(
        isFew.getOrDefault(false, List.of()), LARGE_DELETIONS_AT_ONCE, progress, delete);
  }

  private void deleteFiles(PendingCleanup table, Scan scan, Retention retention) {
    TableRows rows = new TableRows(context, report, table.summary.table, retention);
    try {
      cleanup.finish(table, scan, rows.line(table.summary.metadataLocation), rows);
      // A failure of the scan has a row of its own.
      if (rows.whyDeferred != null && !scan.hasFailed()) {
        rows.add(Outcome.FAIL, rows.whyDeferred);
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      rows.add(Outcome.FAIL, Text.clause(e));
    }
  }

  public List<List<Object>> table(TableIdentifier table, @Nullable Duration retain) {
    LoadedTable loaded = context.service.load(table);
    NamespaceState namespace = NamespaceState.read(context.service, Names.namespaceOf(table));
    Retention retention = new Retention(policy.settings.vacuumRetain, retain);
    return finish(
        context.names.table(table), () -> cleanTable(table, loaded, namespace, retention));
  }

  private void cleanTable(
      TableIdentifier table, LoadedTable loaded, NamespaceState namespace, Retention retention) {
    Erasure erasure =
        Duration.ZERO.equals(retention.forced)
            ? new Erasure(context, policy, table, loaded.io(), report)
            : null;
    PendingCleanup work = expire(table, loaded, namespace, retention, erasure).orElse(null);
    if (work == null) {
      return;
    }
    if (work.needsFinishing()) {
      Scan scan =
          new Scanner(context)
              .newScan(null, Scan.Purpose.FULL)
              .knowing(work.referencedFolders)
              .run();
      deleteFiles(work, scan, retention);
      scan.result().failures.forEach(this::reportFailure);
    }
    if (erasure != null) {
      erasure.reportWhatRemains(work.unused, namespace);
    }
  }

  /** Runs the work, writes the statement's own audit line, and fails if any row has. */
  private List<List<Object>> finish(String subject, Runnable work) {
    AuditLog.Line line = context.log.line("vacuum summary", subject, null);
    try {
      work.run();
      if (!policy.isDryRun()) {
        line.verdict(report.lines(Outcome.FAIL).isEmpty() ? "finished" : "failed");
        report.throwIfFailed();
      }
      return report.values();
    } catch (RuntimeException e) {
      line.failed(e);
      throw e;
    } finally {
      if (!policy.isDryRun()) {
        line.counts(
                report.deletedFiles(),
                report.files(Outcome.KEEP),
                report.lines(Outcome.FAIL).size())
            .write();
      }
    }
  }

  private boolean isSwept(TrashRecord record) {
    return record.isSweptAt(context.time.now(), policy.settings.vacuumDropped.orElse(null));
  }

  private void reportSwept(SweepEntry entry) {
    String name = entry.record.nameIn(context.names);
    Optional<Deletion> failed = entry.failedDeletion();
    if (failed.isPresent()) {
      report.addFailed(name, failed.get());
    } else if (entry.isDeferredByFailure()) {
      entry.rows().forEach(row -> report.add(name, Outcome.FAIL, row.reason));
    } else {
      report.addAll(name, entry.rows());
    }
  }

  private void reportFailure(ScanFailure failure) {
    report.addOnce(FileRow.whole(Outcome.FAIL, failure.toString()));
  }

  private void reportUnloadable(TableIdentifier table) {
    String name = context.names.table(table);
    String reason =
        "the table's metadata file is missing; while the bucket still keeps it, RESTORE TABLE "
            + name
            + " FROM STORAGE brings it back";
    report.add(name, new FileRow(Outcome.WARN, "missing_file", null, reason));
  }
}
