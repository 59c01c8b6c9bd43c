package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.MetadataFiles;
import java.util.Objects;

/** The wording of the rules' refusals: what is in the way, that nothing changed, and the way on. */
final class Refusals {
  private Refusals() {}

  /** VACUUM shows this as a row, and never throws it. */
  static Verdict skipped(String why) {
    return Verdict.of(Verdict.Action.REFUSE, why, null);
  }

  static Verdict federated(Facts facts) {
    return Verdict.refuse(
        ErrorCode.READ_ONLY_CATALOG,
        "Cannot change %s: catalog %s is federated, so it only mirrors another catalog. Nothing was"
            + " changed. Drop or clean up the table in the catalog that it comes from.",
        facts.name(),
        facts.names.catalog());
  }

  /** Each message starts with stock Iceberg's words. */
  static Verdict gcDisabled(Operation operation, Facts facts) {
    String action = "purge table";
    String advice = "If they are not, set gc.enabled to true.";
    if (operation == Operation.PURGE) {
      advice = "A DROP TABLE without PURGE keeps the files.";
    } else if (operation == Operation.SWEEP) {
      advice = forgetAdvice(facts);
    } else {
      action = operation == Operation.EXPIRE ? "expire snapshots" : "delete orphan files";
    }
    return Verdict.refuse(
        ErrorCode.GC_DISABLED,
        "Cannot %s: GC is disabled (gc.enabled=false) on %s, so its files may be another's. Nothing"
            + " was changed. %s",
        action,
        facts.name(),
        advice);
  }

  static Verdict formatTooNew(Facts facts) {
    return Verdict.refuse(
        ErrorCode.PURGE_UNCHECKED,
        "Cannot clean up %s: it has table format %d, and this release of Lakerail reads formats up"
            + " to %d. Nothing was changed. Upgrade Lakerail.",
        facts.name(),
        facts.formatVersion,
        MetadataFiles.NEWEST_FORMAT);
  }

  static Verdict notOwnFolder(Facts facts, String objection) {
    return Verdict.refuse(
        ErrorCode.NOT_OWN_FOLDER,
        "Cannot purge %1$s: %2$s. Nothing was changed. DROP TABLE %1$s keeps all the files.",
        facts.name(),
        objection);
  }

  static Verdict notOwnFolderInSweep(Facts facts, String objection) {
    return Verdict.refuse(
        ErrorCode.NOT_OWN_FOLDER,
        "Cannot purge dropped table %s: %s. No file was deleted. %s",
        dropName(facts),
        objection,
        forgetAdvice(facts));
  }

  static String newerMetadata(String path) {
    return path
        + " is newer than this catalog's metadata file, so another catalog may be writing the"
        + " table. If none is, a failed commit left that file, and the table's next commit ends the"
        + " doubt";
  }

  static Verdict graceWithoutRecord(Facts facts) {
    return Verdict.refuse(
        ErrorCode.TRASH_UNAVAILABLE,
        "Cannot purge %1$s with a grace period, since the drop can't be recorded: %2$s. Nothing was"
            + " changed. Remove that cause, or run DROP TABLE %1$s, which keeps the files.",
        facts.name(),
        String.valueOf(facts.whyNoRecord));
  }

  static Verdict unchecked(Facts facts, String why, boolean scratch) {
    String advice =
        scratch
            ? "A scratch table has no trash record for a sweep to finish. Remove that cause, or run"
                + " DROP TABLE "
                + facts.name()
                + ", which keeps the files."
            : String.format(
                "Run DROP TABLE %1$s. Then, as someone who may read the whole scope, run PURGE"
                    + " DROPPED TABLE %1$s WITH ID and the id that SHOW TABLES DROPPED gives; that"
                    + " takes as long as it must.",
                facts.name());
    return Verdict.refuse(
        ErrorCode.PURGE_UNCHECKED,
        "Cannot purge %s: its references can't be checked now, since %s. Nothing was changed"
            + " (lakerail.purge.unchecked=refuse). %s",
        facts.name(),
        why,
        advice);
  }

  static Verdict shared(Facts facts, Plan plan) {
    return Verdict.refuse(
        ErrorCode.PURGE_SHARED,
        "Cannot purge %1$s: %2$s. Nothing was changed. DROP TABLE %1$s keeps all the files, and"
            + " DROP TABLE %1$s PURGE KEEP SHARED (or lakerail.purge.shared=keep) deletes only"
            + " those that no other table reads.%3$s",
        facts.name(),
        plan.describeSharing(),
        adviceOnDroppedSharer(plan));
  }

  static Verdict sharedInSweep(Facts facts, Plan plan) {
    return Verdict.refuse(
        ErrorCode.PURGE_SHARED,
        "Cannot purge dropped table %1$s: %2$s. No file was deleted. PURGE DROPPED TABLE %1$s KEEP"
            + " SHARED deletes only the files that no other table reads.%3$s",
        dropName(facts),
        plan.describeSharing(),
        adviceOnDroppedSharer(plan));
  }

  static Verdict recordMismatch(Facts facts, String why) {
    return Verdict.refuse(
        ErrorCode.RECORD_MISMATCH,
        "Cannot purge dropped table %s: %s. No file was deleted. %s",
        dropName(facts),
        why,
        forgetAdvice(facts));
  }

  static Verdict dropMayBeUnderWay(Facts facts) {
    return Verdict.refuse(
        ErrorCode.RECORD_MISMATCH,
        "Cannot purge dropped table %s: it is live, as %s. No file was deleted. Another client may"
            + " be dropping it now, so the record stays. If the table is still live an hour after"
            + " that drop began, the same statement forgets the record.",
        dropName(facts),
        facts.name());
  }

  private static String forgetAdvice(Facts facts) {
    return "PURGE DROPPED TABLE "
        + dropName(facts)
        + " KEEP SHARED forgets the record and deletes nothing.";
  }

  private static String adviceOnDroppedSharer(Plan plan) {
    return plan.droppedSharer()
        .map(
            drop ->
                " If the dropped table need not come back, first run PURGE DROPPED TABLE "
                    + drop
                    + " KEEP SHARED.")
        .orElse("");
  }

  private static String dropName(Facts facts) {
    return facts.names.drop(facts.table, Objects.requireNonNull(facts.record).id);
  }
}
