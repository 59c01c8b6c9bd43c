package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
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
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.service.LoadedTable;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** Gathers the facts about a live table's purge: its files, and who else references them. */
public final class PurgeCheck {
  private final Scanner scanner;
  private final ReferenceCheck references;
  private final OwnerCheck owners;
  private final TableFiles tableFiles;
  private final Policy policy;
  private final Time time;

  public PurgeCheck(
      Scanner scanner,
      ReferenceCheck references,
      OwnerCheck owners,
      TableFiles tableFiles,
      Policy policy,
      Time time) {
    this.scanner = scanner;
    this.references = references;
    this.owners = owners;
    this.tableFiles = tableFiles;
    this.policy = policy;
    this.time = time;
  }

  /** Reads what the rules need to decide, into the target's facts. */
  void gather(Operation operation, Target target) {
    LoadedTable loaded = target.loaded;
    if (loaded == null || operation == Operation.DROP) {
      return;
    }
    owners
        .addNamespaces(target.facts)
        .refusesCommits(owners.refusesEmptyCommit(target.table, target.uuid()));
    Scope scope = DeletionRules.scope(operation, target.facts, policy, time.now());
    boolean needed = DeletionRules.needsFiles(operation, target.facts, policy, time.now());
    Future<Facts> markers = Parallel.start(() -> owners.addMarkers(target.facts, loaded.io()));
    if (needed || policy.showsRows()) {
      gatherFiles(target, loaded, scope);
    }
    Parallel.join(markers);
  }

  private void gatherFiles(Target target, LoadedTable loaded, Scope scope) {
    Future<FileSet> files = Parallel.start(() -> readFiles(loaded));
    try {
      Scan scan =
          scanner
              .newQuickScan(scope, target.table)
              .knowing(ReferencedFolders.unread(target.table, loaded))
              .begin();
      // A purge that is deferred does not wait for its files, unless it has to show their counts.
      if (!scan.hasFailed() || policy.showsRows()) {
        await(files, target.facts);
      }
      if (scope != Scope.NONE) {
        check(scan.finish().recent(), target, loaded.io(), other -> makesNoClaim(other, target));
      }
    } finally {
      files.cancel(true);
    }
  }

  /** Checks again after a drop that another client had a hand in. No live table is excused now. */
  void gatherAgain(Target target, FileIO storage) {
    Scope scope = DeletionRules.scope(Operation.PURGE, target.facts, policy, time.now());
    ScanResult scan =
        scanner
            .newQuickScan(scope == Scope.NONE ? Scope.NAMESPACE : scope, target.table)
            .run()
            .recent();
    check(scan, target, storage, other -> false);
  }

  /** Found before the drop, because under vending no token can read a table afterwards. */
  Optional<Set<String>> externalFolders(Target target, LoadedTable loaded, Verdict verdict) {
    return verdict.plan != null
        ? Optional.of(verdict.plan.externalFolders())
        : scanner.externalFolders(target.table, loaded);
  }

  private void check(
      ScanResult scan, Target target, FileIO storage, Predicate<ScannedTable> isItself) {
    target.facts.check(references.check(scan, target.facts.folder(), storage, isItself));
  }

  /** Whether a scanned table is the target itself, or would be gone before a real run's check. */
  private static boolean makesNoClaim(ScannedTable other, Target target) {
    return other.record == null
        ? other.table.equals(target.table) && other.uuid.equals(target.uuid())
        : target.owns(other.record) || target.sweptForRoom.contains(other.record.id());
  }

  /** The metadata file, not the service's rendering of it, says what there is to delete. */
  private FileSet readFiles(LoadedTable loaded) {
    TableMetadata stored =
        MetadataFiles.metadata(loaded.io(), loaded.metadata().metadataFileLocation())
            .orElse(loaded.metadata());
    return tableFiles.toPurge(stored, loaded.io());
  }

  private static void await(Future<FileSet> files, Facts facts) {
    try {
      facts.files(Parallel.join(files));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      facts.whyFilesUnknown("its own files can't be read (" + Text.clause(e) + ")");
    }
  }
}
