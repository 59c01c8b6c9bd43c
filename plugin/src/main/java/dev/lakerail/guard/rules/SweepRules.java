package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.rules.Verdict.Action;
import dev.lakerail.names.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Decides whether a table in the trash may be purged, and which of its files go. */
public final class SweepRules {
  /** A younger record of a live table may belong to a drop that is still under way. */
  public static final Duration STALE_RECORD_AGE = Duration.ofHours(1);

  private SweepRules() {}

  public static Verdict decide(SweepFacts facts, CheckedFiles checked, Policy policy, Instant now) {
    return withoutScan(facts, checked, policy)
        .or(() -> ifStillLive(facts, policy, now))
        .orElseGet(() -> onFiles(facts, checked, policy));
  }

  /** The verdict, if no other table can change it. */
  public static Optional<Verdict> withoutScan(
      SweepFacts facts, CheckedFiles checked, Policy policy) {
    TableFacts table = facts.table;
    Optional<Verdict> gcDisabled =
        Protection.againstDeletes(table, "purge table", forgetAdvice(facts));
    return Protection.againstChange(table)
        .or(() -> onMetadata(facts, checked, policy))
        .or(() -> Protection.againstDrop(table, policy))
        .or(() -> Protection.againstVacuum(table, policy))
        .or(
            () ->
                gcDisabled.map(
                    refusal ->
                        policy.saysKeepShared() ? forget("it has gc.enabled=false") : refusal))
        .or(
            () ->
                Ownership.objection(table, "UNDROP it and claim it")
                    .map(why -> refuseOrForget(ErrorCode.NOT_OWN_FOLDER, facts, policy, why)));
  }

  private static Optional<Verdict> onMetadata(
      SweepFacts facts, CheckedFiles checked, Policy policy) {
    switch (facts.metadata) {
      case UNREAD:
        return Optional.of(Verdict.of(Action.DEFER, checked.check.whyIncomplete, null));
      case MISSING:
        return Optional.of(forget("its metadata file is gone already"));
      case OF_ANOTHER_TABLE:
        return Optional.of(mismatch(facts, policy, "its metadata file is another table's"));
      default:
        return Optional.empty();
    }
  }

  /** A sweep deletes nothing of a table that is live, or may be, under any name. */
  private static Optional<Verdict> ifStillLive(SweepFacts facts, Policy policy, Instant now) {
    TableFacts table = facts.table;
    Names names = table.catalog.names;
    if (facts.liveAs.contains(table.id)) {
      return Optional.of(
          facts.droppedAt.plus(STALE_RECORD_AGE).isBefore(now)
              ? forget("the table is live")
              : Verdict.refuse(
                  ErrorCode.RECORD_MISMATCH,
                  "Cannot purge dropped table %s: it is live, as %s. No file was deleted. Another"
                      + " client may be dropping it now, so the record stays. If the table is still"
                      + " live an hour after that drop began, the same statement forgets the"
                      + " record.",
                  facts.name,
                  table.name()));
    } else if (!facts.liveAs.isEmpty()) {
      return Optional.of(
          mismatch(facts, policy, "it is live, as " + names.table(facts.liveAs.get(0))));
    }
    return facts.unloadable.stream()
        .filter(other -> other.namespace().equals(table.id.namespace()))
        .filter(other -> StoragePaths.isUnderOwnName(table.folder, table.namespaceFolder(), other))
        .findFirst()
        .map(other -> "it may be " + names.table(other) + ", which is listed but can't be loaded")
        .map(why -> mismatch(facts, policy, why));
  }

  private static Verdict onFiles(SweepFacts facts, CheckedFiles checked, Policy policy) {
    Verdict verdict = checked.verdict(facts.table);
    Plan plan = verdict.plan;
    if (verdict.is(Action.DEFER) || plan == null) {
      return verdict.withPlan(null);
    } else if (!plan.isShared() || policy.keepsShared() || facts.keepsShared) {
      return verdict;
    }
    return Verdict.refuse(
            ErrorCode.PURGE_SHARED,
            "Cannot purge dropped table %1$s: %2$s. No file was deleted. PURGE DROPPED TABLE %1$s"
                + " KEEP SHARED deletes only the files that no other table reads.%3$s",
            facts.name,
            plan.describeSharing(),
            plan.adviceOnDroppedSharer())
        .withPlan(plan);
  }

  private static Verdict mismatch(SweepFacts facts, Policy policy, String why) {
    return refuseOrForget(ErrorCode.RECORD_MISMATCH, facts, policy, why);
  }

  /** KEEP SHARED on a record that can't be purged asks to be rid of the record. */
  private static Verdict refuseOrForget(
      ErrorCode code, SweepFacts facts, Policy policy, String why) {
    return policy.saysKeepShared()
        ? forget(why)
        : Verdict.refuse(
            code,
            "Cannot purge dropped table %s: %s. No file was deleted. %s",
            facts.name,
            why,
            forgetAdvice(facts));
  }

  private static Verdict forget(String why) {
    return Verdict.of(Action.FORGET, "the record is forgotten, and no file deleted: " + why, null);
  }

  private static String forgetAdvice(SweepFacts facts) {
    return "PURGE DROPPED TABLE "
        + facts.name
        + " KEEP SHARED forgets the record and deletes nothing.";
  }
}
