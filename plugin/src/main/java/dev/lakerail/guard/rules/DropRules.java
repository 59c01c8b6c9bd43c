package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.rules.Verdict.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Decides whether a live table may be dropped, and which of its files a purge deletes. */
public final class DropRules {
  private DropRules() {}

  public static Verdict decide(DropFacts facts, Policy policy, Instant now) {
    return withoutScan(facts, policy, now).orElseGet(() -> onFiles(facts, policy));
  }

  /** The verdict, if no other table can change it. */
  public static Optional<Verdict> withoutScan(DropFacts facts, Policy policy, Instant now) {
    TableFacts table = facts.table;
    Optional<Verdict> forbidden =
        Protection.againstChange(table).or(() -> Protection.againstDrop(table, policy));
    if (forbidden.isPresent()) {
      return forbidden;
    } else if (!policy.purges() || facts.damage != null) {
      return Optional.of(Verdict.of(Action.KEEP_FILES, damageNote(facts), null));
    }
    return Protection.againstDeletes(
            table, "purge table", "A DROP TABLE without PURGE keeps the files.")
        .or(
            () ->
                Ownership.objection(table)
                    .map(why -> unlessTrial(policy, notOwnFolder(table, why))))
        .or(() -> inGrace(facts, policy, now));
  }

  private static Optional<Verdict> inGrace(DropFacts facts, Policy policy, Instant now) {
    Duration grace = policy.settings.grace;
    if (grace.isZero() || policy.settings.scratch.matches(facts.table.id)) {
      return Optional.empty();
    } else if (facts.whyNoRecord != null) {
      return Optional.of(
          Verdict.refuse(
              ErrorCode.TRASH_UNAVAILABLE,
              "Cannot purge %1$s with a grace period, since the drop can't be recorded: %2$s."
                  + " Nothing was changed. Remove that cause, or run DROP TABLE %1$s, which keeps"
                  + " the files.",
              facts.table.name(),
              facts.whyNoRecord));
    }
    String reason =
        "lakerail.purge.grace: the sweep checks and deletes them after " + now.plus(grace);
    return Optional.of(Verdict.of(Action.GRACE, reason, facts.checked.plan));
  }

  private static Verdict onFiles(DropFacts facts, Policy policy) {
    Verdict verdict = facts.checked.verdict(facts.table);
    Plan plan = verdict.plan;
    if (verdict.is(Action.DEFER)) {
      return policy.settings.whenUnchecked == GuardSettings.WhenUnchecked.REFUSE
          ? unlessTrial(policy, unchecked(facts.table, verdict.reason, policy).withPlan(plan))
          : verdict;
    }
    return plan != null && plan.isShared() && !policy.keepsShared()
        ? unlessTrial(policy, shared(facts.table, plan).withPlan(plan))
        : verdict;
  }

  private static Verdict unlessTrial(Policy policy, Verdict refusal) {
    String reason =
        "lakerail.guard=report makes this a plain DROP; enforce would answer: " + refusal.reason;
    return policy.settings.mode == GuardSettings.Mode.REPORT
        ? Verdict.of(Action.KEEP_FILES, reason, refusal.plan)
        : refusal;
  }

  private static Verdict notOwnFolder(TableFacts table, String why) {
    return Verdict.refuse(
        ErrorCode.NOT_OWN_FOLDER,
        "Cannot purge %1$s: %2$s. Nothing was changed. DROP TABLE %1$s keeps all the files.",
        table.name(),
        why);
  }

  private static Verdict unchecked(TableFacts table, String why, Policy policy) {
    String advice =
        policy.settings.scratch.matches(table.id)
            ? "A scratch table has no trash record for a sweep to finish. Remove that cause, or run"
                + " DROP TABLE "
                + table.name()
                + ", which keeps the files."
            : String.format(
                "Run DROP TABLE %1$s. Then, as someone who may read the whole scope, run PURGE"
                    + " DROPPED TABLE %1$s WITH ID and the id that SHOW TABLES DROPPED gives; that"
                    + " takes as long as it must.",
                table.name());
    return Verdict.refuse(
        ErrorCode.PURGE_UNCHECKED,
        "Cannot purge %s: its references can't be checked now, since %s. Nothing was changed"
            + " (lakerail.purge.unchecked=refuse). %s",
        table.name(),
        why,
        advice);
  }

  private static Verdict shared(TableFacts table, Plan plan) {
    return Verdict.refuse(
        ErrorCode.PURGE_SHARED,
        "Cannot purge %1$s: %2$s. Nothing was changed. DROP TABLE %1$s keeps all the files, and"
            + " DROP TABLE %1$s PURGE KEEP SHARED (or lakerail.purge.shared=keep) deletes only"
            + " those that no other table reads.%3$s",
        table.name(),
        plan.describeSharing(),
        plan.adviceOnDroppedSharer());
  }

  private static String damageNote(DropFacts facts) {
    return facts.damage == null
        ? ""
        : String.format(
            "%s, so its other files can't be found; UNDROP TABLE %s FROM STORAGE may bring it back,"
                + " and AUDIT CATALOG %s finds its folder",
            facts.damage, facts.table.name(), facts.table.catalog.names.catalog());
  }
}
