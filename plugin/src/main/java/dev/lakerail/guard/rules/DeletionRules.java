package dev.lakerail.guard.rules;

import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.rules.Verdict.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Decides whether a table may be dropped, and which files may be deleted. Every operation that
 * deletes, and its dry run, asks {@link #decide}. It reads nothing but its arguments.
 */
public final class DeletionRules {
  /** A younger record of a live table may belong to a drop that is still under way. */
  public static final Duration STALE_RECORD_AGE = Duration.ofHours(1);

  private DeletionRules() {}

  public static Verdict decide(Operation operation, Facts facts, Policy policy, Instant now) {
    return decideWithoutScan(operation, facts, policy, now)
        .orElseGet(() -> decideOnFiles(operation, facts, policy, now));
  }

  /** Whether the verdict depends on the table's files, so that they have to be read. */
  public static boolean needsFiles(Operation operation, Facts facts, Policy policy, Instant now) {
    return decideWithoutScan(operation, facts, policy, now).isEmpty();
  }

  /**
   * Whether snapshots may be expired. A procedure expires even where no file may go, since that is
   * the cure for large metadata. But its commit must not overtake another catalog's, whose files
   * would then look like orphans.
   */
  public static boolean allowsExpiry(Facts facts, Policy policy, Instant now) {
    return facts.newerMetadata == null
        && decideWithoutScan(Operation.EXPIRE, facts, policy, now)
            .filter(verdict -> verdict.is(Action.REFUSE))
            .isEmpty();
  }

  /** Which tables have to be scanned before {@link #decide} allows a delete. */
  public static Scope scope(Operation operation, Facts facts, Policy policy, Instant now) {
    if (!needsFiles(operation, facts, policy, now)) {
      return Scope.NONE;
    }
    if (policy.isVacuum()) {
      return Scope.CATALOG;
    }
    // A narrow scope relies on the table lying where its name says. A renamed table does not.
    String namespaceFolder = facts.namespaceFolder();
    boolean sweep = operation == Operation.SWEEP;
    if (policy.settings.scope == GuardSettings.Scope.TABLE
        || (!sweep && isScratch(facts, policy))) {
      if (StoragePaths.isUnderOwnName(facts.folder, namespaceFolder, facts.table)) {
        return sweep ? Scope.NAMESPACE : Scope.NONE;
      }
      return Scope.CATALOG;
    }
    return policy.settings.scope == GuardSettings.Scope.NAMESPACE
            && (namespaceFolder == null || facts.folder.startsWith(namespaceFolder))
        ? Scope.NAMESPACE
        : Scope.CATALOG;
  }

  /** The verdicts that no other table can change. */
  private static Optional<Verdict> decideWithoutScan(
      Operation operation, Facts facts, Policy policy, Instant now) {
    if (facts.federated) {
      return Optional.of(Refusals.federated(facts));
    }
    switch (operation) {
      case DROP:
        return Protection.againstDrop(facts, policy).or(() -> keep(facts, damageNote(facts)));
      case PURGE:
        return Protection.againstDrop(facts, policy).or(() -> beforePurge(facts, policy, now));
      case SWEEP:
        return beforeSweep(facts, policy);
      case REMOVE_ABANDONED:
        return beforeAbandoned(facts, policy, now);
      default:
        return beforeMaintenance(operation, facts, policy);
    }
  }

  private static Optional<Verdict> beforePurge(Facts facts, Policy policy, Instant now) {
    if (Protection.disablesGc(facts)) {
      return Optional.of(Refusals.gcDisabled(Operation.PURGE, facts));
    }
    if (facts.damage != null) {
      return keep(facts, damageNote(facts));
    }
    Optional<String> foreign = Ownership.objection(facts);
    if (foreign.isPresent()) {
      return Optional.of(unlessTrial(policy, Refusals.notOwnFolder(facts, foreign.get())));
    }
    Duration grace = policy.settings.grace;
    if (grace.isZero() || isScratch(facts, policy)) {
      return Optional.empty();
    }
    if (facts.whyNoRecord != null) {
      return Optional.of(Refusals.graceWithoutRecord(facts));
    }
    String reason =
        "lakerail.purge.grace: the sweep checks and deletes them after " + now.plus(grace);
    return Optional.of(Verdict.of(Action.GRACE, reason, facts.plan()));
  }

  private static Optional<Verdict> beforeSweep(Facts facts, Policy policy) {
    switch (Objects.requireNonNull(facts.record).metadata) {
      case UNREAD:
        return Optional.of(Verdict.of(Action.DEFER, facts.whyFilesUnknown, null));
      case MISSING:
        return Optional.of(forget("its metadata file is gone already"));
      case OF_ANOTHER_TABLE:
        return Optional.of(mismatch(facts, policy, "its metadata file is another table's"));
      default:
        break;
    }
    Optional<Verdict> forbidden =
        Protection.againstDrop(facts, policy).or(() -> skippedByVacuum(facts, policy));
    if (forbidden.isPresent()) {
      return forbidden;
    }
    if (!Protection.disablesGc(facts)) {
      return Ownership.objection(facts)
          .map(
              why ->
                  policy.saysKeepShared() ? forget(why) : Refusals.notOwnFolderInSweep(facts, why));
    }
    return Optional.of(
        policy.saysKeepShared()
            ? forget("it has gc.enabled=false")
            : Refusals.gcDisabled(Operation.SWEEP, facts));
  }

  /** Maintenance ignores protection, which only stops drops. */
  private static Optional<Verdict> beforeMaintenance(
      Operation operation, Facts facts, Policy policy) {
    if (Protection.disablesGc(facts)) {
      return Optional.of(
          policy.isVacuum()
              ? Refusals.skipped("it has gc.enabled=false")
              : Refusals.gcDisabled(operation, facts));
    }
    if (facts.formatVersion > MetadataFiles.NEWEST_FORMAT) {
      return Optional.of(Refusals.formatTooNew(facts));
    }
    if (policy.isVacuum() && Protection.isManagedByGoogle(facts)) {
      return Optional.of(Refusals.skipped("Google's table management is on for it"));
    }

    Optional<Verdict> skipped = skippedByVacuum(facts, policy);
    if (skipped.isPresent()) {
      return skipped;
    }
    Optional<String> inUseElsewhere =
        Ownership.objection(facts)
            .or(() -> LostRefs.objection(facts))
            .or(() -> Optional.ofNullable(facts.newerMetadata).map(Refusals::newerMetadata));
    if (inUseElsewhere.isPresent()) {
      return policy.isVacuum()
          ? inUseElsewhere.map(Refusals::skipped)
          : keep(facts, inUseElsewhere.get());
    }
    return operation == Operation.REMOVE_ORPHANS && facts.doubtAboutOrphans != null
        ? keep(facts, facts.doubtAboutOrphans)
        : Optional.empty();
  }

  private static Optional<Verdict> beforeAbandoned(Facts facts, Policy policy, Instant now) {
    TableFolder folder = Objects.requireNonNull(facts.abandonedFolder);
    Optional<Duration> wait = policy.settings.vacuumAbandoned;
    if (wait.isEmpty()) {
      return keep(facts, "lakerail.vacuum.abandoned is never");
    }
    if (facts.damage != null) {
      return Optional.of(Refusals.skipped(facts.damage));
    }
    if (Protection.againstDrop(facts, policy).isPresent()) {
      return Optional.of(Refusals.skipped("its table or its namespace is protected"));
    }
    if (Protection.namespaceDisablesGc(facts)) {
      return Optional.of(Refusals.skipped("its namespace has gc.enabled=false"));
    }
    Optional<Verdict> forbidden = beforeMaintenance(Operation.REMOVE_ABANDONED, facts, policy);
    if (forbidden.isPresent()) {
      return forbidden;
    }
    Instant markedAt = folder.markedAt();
    // A file that is newer than the marker shows that the folder was in use after it was marked.
    Instant since = markedAt == null ? now : Collections.max(List.of(markedAt, folder.writtenAt()));
    Instant due =
        Collections.max(
            List.of(since.plus(wait.get()), folder.writtenAt().plus(policy.settings.orphanAge)));
    return due.isAfter(now)
        ? Optional.of(
            Verdict.of(
                Action.GRACE, "no table references it; VACUUM empties it after " + due, null))
        : Optional.empty();
  }

  /** The verdicts that depend on the reference check. */
  private static Verdict decideOnFiles(
      Operation operation, Facts facts, Policy policy, Instant now) {
    CheckResult check = facts.check;
    if (check == null && scope(operation, facts, policy, now) != Scope.NONE) {
      return unchecked(operation, facts, policy, "the other tables were not scanned");
    }
    if (operation == Operation.SWEEP) {
      Optional<Verdict> live = ifStillLive(facts, policy, now);
      if (live.isPresent()) {
        return live.get();
      }
    }
    if (facts.whyUnchecked().isPresent()) {
      return unchecked(operation, facts, policy, facts.whyUnchecked().get());
    }
    Plan plan = facts.plan();
    if (plan == null) {
      return unchecked(operation, facts, policy, facts.whyFilesUnknown);
    }
    return decideOnPlan(operation, facts, policy, plan)
        .orElseGet(() -> Verdict.of(Action.DELETE, check == null ? "" : check.caveat, plan));
  }

  /** Maintenance always keeps the shared files and deletes the rest. A purge does so on request. */
  private static Optional<Verdict> decideOnPlan(
      Operation operation, Facts facts, Policy policy, Plan plan) {
    boolean refuseShared = plan.isShared() && !policy.keepsShared();
    if (operation == Operation.PURGE && refuseShared) {
      return Optional.of(unlessTrial(policy, Refusals.shared(facts, plan).withPlan(plan)));
    }
    if (operation == Operation.REMOVE_ABANDONED && plan.keptCount() > 0) {
      return keep(facts, "a table references it");
    }
    if (operation != Operation.SWEEP) {
      return Optional.empty();
    }
    RecordFacts record = Objects.requireNonNull(facts.record);

    return refuseShared && !record.keepsShared
        ? Optional.of(Refusals.sharedInSweep(facts, plan).withPlan(plan))
        : Optional.empty();
  }

  /** A sweep deletes nothing of a table that is live, or may be, under any name. */
  private static Optional<Verdict> ifStillLive(Facts facts, Policy policy, Instant now) {
    RecordFacts record = Objects.requireNonNull(facts.record);
    if (record.liveAs.contains(facts.table)) {
      return Optional.of(
          record.droppedAt.plus(STALE_RECORD_AGE).isBefore(now)
              ? forget("the table is live")
              : Refusals.dropMayBeUnderWay(facts));
    }
    if (!record.liveAs.isEmpty()) {
      String why = "it is live, as " + facts.names.table(record.liveAs.get(0));
      return Optional.of(mismatch(facts, policy, why));
    }
    return record.unloadable.stream()
        .filter(table -> table.namespace().equals(facts.table.namespace()))
        .filter(table -> StoragePaths.isUnderOwnName(facts.folder, facts.namespaceFolder(), table))
        .findFirst()
        .map(
            table ->
                "it may be " + facts.names.table(table) + ", which is listed but can't be loaded")
        .map(why -> mismatch(facts, policy, why));
  }

  private static Verdict unchecked(Operation operation, Facts facts, Policy policy, String why) {
    if (operation == Operation.PURGE
        && policy.settings.whenUnchecked == GuardSettings.WhenUnchecked.REFUSE) {
      return unlessTrial(
          policy, Refusals.unchecked(facts, why, isScratch(facts, policy)).withPlan(facts.plan()));
    }
    return Verdict.of(Action.DEFER, why, operation == Operation.SWEEP ? null : facts.plan());
  }

  private static Verdict unlessTrial(Policy policy, Verdict refusal) {
    return policy.settings.mode == GuardSettings.Mode.REPORT
        ? Verdict.of(
            Action.KEEP_FILES,
            "lakerail.guard=report makes this a plain DROP; enforce would answer: "
                + refusal.reason,
            refusal.plan)
        : refusal;
  }

  /** KEEP SHARED on a record that can't be purged asks to be rid of the record. */
  private static Verdict mismatch(Facts facts, Policy policy, String why) {
    return policy.saysKeepShared() ? forget(why) : Refusals.recordMismatch(facts, why);
  }

  private static Verdict forget(String why) {
    return Verdict.of(Action.FORGET, "the record is forgotten, and no file deleted: " + why, null);
  }

  private static Optional<Verdict> keep(Facts facts, String why) {
    return Optional.of(Verdict.of(Action.KEEP_FILES, why, facts.plan()));
  }

  private static Optional<Verdict> skippedByVacuum(Facts facts, Policy policy) {
    return policy.isVacuum()
        ? Protection.againstVacuum(facts).map(Refusals::skipped)
        : Optional.empty();
  }

  private static String damageNote(Facts facts) {
    return facts.damage == null
        ? ""
        : facts.damage
            + ", so its other files can't be found; UNDROP TABLE "
            + facts.name()
            + " FROM STORAGE may bring it back, and AUDIT CATALOG "
            + facts.names.catalog()
            + " finds its folder";
  }

  private static boolean isScratch(Facts facts, Policy policy) {
    return policy.settings.scratch.matches(facts.table);
  }
}
