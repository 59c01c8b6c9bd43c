package dev.lakerail.guard.maintenance;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.Claim;
import dev.lakerail.guard.rules.CleanupFacts;
import dev.lakerail.guard.rules.CleanupRules;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.SweepRules;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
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
final class CleanupCheck {
  private final GuardContext context;
  private final ReferenceCheck references;
  private final Policy policy;
  private final TableSummary table;

  /** The table's facts, with what the check has found. */
  CleanupFacts facts;

  CleanupCheck(
      GuardContext context, Policy policy, ReferenceCheck references, PendingCleanup pending) {
    this.context = context;
    this.policy = policy;
    this.references = references;
    this.table = pending.summary;
    this.facts = pending.facts;
  }

  CheckResult run(Scan scan) {
    return scan.checkLatest(latest -> check(latest, scan.isForOneTable()));
  }

  /** The table as it was loaded makes no claim, since its unused files came from that metadata. */
  private CheckResult check(ScanResult scan, boolean alone) {
    NamespaceState namespace = scan.namespaces.get(Names.namespaceOf(table.table));
    if (namespace != null) {
      facts = facts.with(known -> known.withNamespace(namespace.properties));
    }
    List<String> markers = scan.otherCatalogs.getOrDefault(table.folder, List.of());
    facts = facts.with(known -> known.with(known.ownership.markedBy(markers)));
    for (ScannedTable later : scan.laterStates(table.uuid)) {
      // Any of these may be current, so the first that forbids the clean-up decides.
      if (later.table.equals(table.table) && CleanupRules.withoutScan(facts, policy).isEmpty()) {
        facts =
            facts.with(
                known -> known.withProperties(Objects.requireNonNull(later.laterProperties)));
      }
    }
    Set<ScannedTable> cleared = scan.failures.isEmpty() ? clearStaleRecords(scan) : Set.of();
    CheckResult result =
        references.check(
            scan, table.folder, table.io, other -> table.is(other) || cleared.contains(other));
    // A clean-up of many tables can't afford a second load of each.
    boolean loadsAgain = alone || table.mayHaveChanged(scan);
    return result.isComplete() && loadsAgain ? confirm(result) : result;
  }

  /**
   * A stale record of the table would hold back its files for ever. It is removed before they go,
   * so that no UNDROP can restore a state that lacks them.
   */
  private Set<ScannedTable> clearStaleRecords(ScanResult scan) {
    Map<ScannedTable, TrashRecord> stale = new HashMap<>();
    for (ScannedTable other : scan.referencingInto(table.folder)) {
      TrashRecord record = other.record;
      if (record != null
          && table.continues(record)
          && context.time.since(record.droppedAt()).compareTo(SweepRules.STALE_RECORD_AGE) > 0) {
        stale.put(other, record);
      }
    }
    return policy.isDryRun()
            || new Trash(context)
                .tryUpdate(Names.namespaceOf(table.table), List.of(), stale.values())
        ? stale.keySet()
        : Set.of();
  }

  /**
   * Loads the table again, since a register at an older metadata file leaves no trace in storage.
   */
  private CheckResult confirm(CheckResult result) {
    LoadedTable now =
        (policy.isVacuum() ? context.metered : context.service)
            .tryLoad(table.table)
            .filter(loaded -> loaded.metadata().uuid().equals(table.uuid))
            .orElse(null);
    if (now == null) {
      return CheckResult.incomplete("another client has dropped the table meanwhile");
    }
    if (now.metadata().metadataFileLocation().equals(table.metadataLocation)) {
      return result;
    }
    facts = facts.with(known -> known.withMetadata(now.metadata()));
    List<Claim> claims = new ArrayList<>(result.claims);
    claims.addAll(references.claimsOf(table.table, now));
    return result.withClaims(claims);
  }
}
