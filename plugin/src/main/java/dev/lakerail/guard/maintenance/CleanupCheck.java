package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Time;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.Claim;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Finds out who reads a live table's unused files now, which may be the table itself after a new
 * commit.
 */
public final class CleanupCheck {
  private final Service service;
  private final ReferenceCheck references;
  private final Trash trash;
  private final Policy policy;
  private final Time time;

  public CleanupCheck(
      Service service, ReferenceCheck references, Trash trash, Policy policy, Time time) {
    this.service = service;
    this.references = references;
    this.trash = trash;
    this.policy = policy;
    this.time = time;
  }

  void gather(PendingCleanup table, Scan scan) {
    table.facts.check(
        scan.checkLatest(
            latest -> check(table.summary, table.facts, latest, scan.isForOneTable())));
  }

  /** The table as it was loaded makes no claim, since its unused files came from that metadata. */
  private CheckResult check(TableSummary table, Facts facts, ScanResult scan, boolean alone) {
    NamespaceState namespace = scan.namespaces.get(Names.namespaceOf(table.table));
    if (namespace != null) {
      facts.namespace(namespace.properties);
    }
    facts.otherCatalogs(scan.otherCatalogs.getOrDefault(table.folder, List.of()));
    for (ScannedTable later : scan.laterStates(table.uuid)) {
      // Any of these may be current, so the first that forbids the clean-up decides.
      if (later.table.equals(table.table)
          && DeletionRules.needsFiles(Operation.EXPIRE, facts, policy, time.now())) {
        facts.properties(Objects.requireNonNull(later.laterProperties));
      }
    }
    Set<ScannedTable> cleared = scan.failures.isEmpty() ? clearStaleRecords(scan, table) : Set.of();
    CheckResult result =
        references.check(
            scan, table.folder, table.io, other -> table.is(other) || cleared.contains(other));
    // A clean-up of many tables can't afford a second load of each.
    boolean loadsAgain = alone || table.mayHaveChanged(scan);
    return result.isComplete() && loadsAgain ? confirm(result, table, facts) : result;
  }

  /**
   * A stale record of the table would hold back its files for ever. It is removed before they go,
   * so that no UNDROP can restore a state that lacks them.
   */
  private Set<ScannedTable> clearStaleRecords(ScanResult scan, TableSummary table) {
    Map<ScannedTable, TrashRecord> stale = new HashMap<>();
    for (ScannedTable other : scan.referencingInto(table.folder)) {
      TrashRecord record = other.record;
      if (record != null
          && table.continues(record)
          && time.since(record.droppedAt()).compareTo(DeletionRules.STALE_RECORD_AGE) > 0) {
        stale.put(other, record);
      }
    }
    return policy.isDryRun()
            || trash.tryUpdate(Names.namespaceOf(table.table), List.of(), stale.values())
        ? stale.keySet()
        : Set.of();
  }

  /**
   * Loads the table again, since a register at an older metadata file leaves no trace in storage.
   */
  private CheckResult confirm(CheckResult result, TableSummary table, Facts facts) {
    LoadedTable now =
        service
            .tryLoad(table.table)
            .filter(loaded -> loaded.metadata().uuid().equals(table.uuid))
            .orElse(null);
    if (now == null) {
      return CheckResult.incomplete("another client has dropped the table meanwhile");
    }
    if (now.metadata().metadataFileLocation().equals(table.metadataLocation)) {
      return result;
    }
    facts.metadata(now.metadata());
    List<Claim> claims = new ArrayList<>(result.claims);
    claims.addAll(references.claimsOf(table.table, now));
    return result.withClaims(claims);
  }
}
