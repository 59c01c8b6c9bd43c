package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.ReferencedFolders;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.CheckedFiles;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.DropRules;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.ScanFailure;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the facts about a live table's purge: whose its folder is, its files, and who else
 * references them.
 */
final class PurgeCheck {
  /** The record and the drop take a second, unless a request has to wait for the quota. */
  private static final Duration GOOD_FOR = Duration.ofSeconds(30);

  private static final int MOST_LOOKS = 3;

  private final GuardContext context;
  private final Policy policy;
  private final Target target;
  private final boolean mustWait;

  /** Whether the check was left to the sweep of this JVM's {@link WaitingPurges}. */
  boolean waitsForShare;

  private @Nullable Instant lookedAt;

  PurgeCheck(GuardContext context, Policy policy, Target target, boolean mustWait) {
    this.mustWait = mustWait;
    this.context = context;
    this.policy = policy;
    this.target = target;
  }

  /** {@code gone} has the ids of records that a real run would have swept by now. */
  DropFacts gather(DropFacts known, Set<String> gone) {
    LoadedTable loaded = target.loaded;
    if (loaded == null || !policy.purges()) {
      return known;
    }
    GuardContext reads = mayDefer(known) ? context.impatient() : context;
    // A foreign table must be refused before its drop, so this rare reading waits if it has to.
    OwnerCheck owners = new OwnerCheck(context, new TrashListing(context));
    TableFacts table = owners.tryEmptyCommit(owners.checkLocation(known.table), target.uuid());
    Future<TableFacts> withMarkers = Parallel.start(() -> owners.checkMarkers(table, loaded.io()));
    boolean needsScan =
        DropRules.withoutScan(known.with(table, known.checked), policy, context.time.now())
            .isEmpty();
    Scope scope = needsScan ? Scope.of(table, context.settings) : Scope.NONE;
    waitsForShare =
        scope != Scope.NONE && mayDefer(known) && WaitingPurges.of(context).hasSweepAhead();
    CheckedFiles checked = known.checked;
    if (!waitsForShare && (needsScan || policy.showsRows())) {
      checked = find(reads, loaded, table.folder, scope, gone);
    }
    waitsForShare |= needsScan && reads.metered.hasGivenUp();
    return known.with(
        Parallel.join(withMarkers),
        waitsForShare ? CheckedFiles.unknown(WaitingPurges.REASON) : checked);
  }

  /** A purge with no record has to wait, since no sweep could finish it. */
  private boolean mayDefer(DropFacts facts) {
    return context.settings.whenUnchecked == GuardSettings.WhenUnchecked.DEFER
        && !mustWait
        && !policy.isDryRun()
        && facts.whyNoRecord == null
        && !context.settings.scratch.matches(target.table);
  }

  private CheckedFiles find(
      GuardContext reads, LoadedTable loaded, String folder, Scope scope, Set<String> gone) {
    Future<FileSet> reading = Parallel.start(() -> readFiles(loaded));
    try {
      Scan scan =
          new Scanner(reads)
              .newQuickScan(scope, target.table)
              .knowing(ReferencedFolders.unread(target.table, loaded))
              .begin();
      // A purge that is deferred does not wait for its files, unless it has to show their counts.
      if (scan.hasFailed() && !policy.showsRows()) {
        return CheckedFiles.unknown(ScanFailure.describe(scan.finish().result().failures));
      }
      FileSet files;
      try {
        files = Parallel.join(reading);
      } catch (RuntimeException e) {
        Parallel.checkCancelled();
        return CheckedFiles.unknown("its own files can't be read (" + Text.clause(e) + ")");
      }
      ScanResult tables = scan.finish().recent();
      lookedAt = scope == Scope.NONE ? null : context.time.now();
      return new CheckedFiles(
          files,
          folder,
          new ReferenceCheck(reads)
              .check(tables, folder, loaded.io(), other -> isTargetOrGone(other, gone)));
    } finally {
      reading.cancel(true);
    }
  }

  /** Whether other tables have had time to add files since the check looked at them. */
  boolean isOutOfDate() {
    return lookedAt != null && context.time.since(lookedAt).compareTo(GOOD_FOR) > 0;
  }

  /** Checks again after the drop. No live table is excused now. */
  DropFacts gatherAgain(DropFacts known, FileIO storage) {
    Scope scope = Scope.of(known.table, context.settings).atLeastNamespace();
    Scan scan = new Scanner(context).newQuickScan(scope, target.table).run();
    for (int look = 0; look < MOST_LOOKS; look++) {
      ScanResult tables = scan.recent();
      lookedAt = context.time.now();
      CheckResult result =
          new ReferenceCheck(context).check(tables, known.table.folder, storage, other -> false);
      // The namespace may have become protected during that scan.
      Map<String, String> namespace =
          NamespaceState.tryRead(context.service, Names.namespaceOf(target.table))
              .map(state -> state.properties)
              .orElse(null);
      if (!isOutOfDate()) {
        return known.with(known.table, known.checked.checkedBy(result)).withNamespace(namespace);
      }
    }
    CheckResult tooSlow =
        CheckResult.incomplete("the service answers too slowly for a check to hold");
    return known.with(known.table, known.checked.checkedBy(tooSlow));
  }

  private boolean isTargetOrGone(ScannedTable other, Set<String> gone) {
    return other.record == null
        ? other.table.equals(target.table) && other.uuid.equals(target.uuid())
        : target.owns(other.record) || gone.contains(other.record.id());
  }

  /** The metadata file, not the service's rendering of it, says what there is to delete. */
  private FileSet readFiles(LoadedTable loaded) {
    TableMetadata stored =
        MetadataFiles.metadata(loaded.io(), loaded.metadata().metadataFileLocation())
            .orElse(loaded.metadata());
    return new TableFiles(context).toPurge(stored, loaded.io());
  }
}
