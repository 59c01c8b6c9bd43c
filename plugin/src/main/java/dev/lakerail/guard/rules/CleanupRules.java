package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.rules.Verdict.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides what VACUUM and the two procedures may delete. They always keep shared files and delete
 * the rest. A live table's protection does not concern them, since it only stops drops.
 */
public final class CleanupRules {
  private CleanupRules() {}

  /** {@code doubt} says why the files may be in use after all, if they may. */
  public static Verdict decide(
      CleanupFacts facts, CheckedFiles checked, @Nullable String doubt, Policy policy) {
    Verdict verdict =
        withoutScan(facts, policy)
            .or(() -> Optional.ofNullable(doubt).map(CleanupRules::keep))
            .orElseGet(() -> checked.verdict(facts.table));
    return verdict.is(Action.KEEP_FILES) ? verdict.withPlan(checked.plan) : verdict;
  }

  /** The verdict, if no other table can change it. */
  public static Optional<Verdict> withoutScan(CleanupFacts facts, Policy policy) {
    TableFacts table = facts.table;
    Optional<Verdict> gcDisabled =
        Protection.againstDeletes(table, facts.action, "If they are not, set gc.enabled to true.");
    return Protection.againstChange(table)
        .or(
            () ->
                gcDisabled.map(
                    refusal ->
                        policy.isVacuum() ? Verdict.skip("it has gc.enabled=false") : refusal))
        .or(() -> ifFormatTooNew(table))
        .or(() -> policy.isVacuum() ? skippedByVacuum(facts, policy) : Optional.empty())
        .or(
            () ->
                inUseElsewhere(facts).map(policy.isVacuum() ? Verdict::skip : CleanupRules::keep));
  }

  /**
   * A procedure expires even where no file may go, since that is the cure for large metadata. But
   * its commit must not overtake another catalog's, whose files would then look like orphans.
   */
  public static boolean allowsExpiry(CleanupFacts facts, Policy policy) {
    return facts.newerMetadata == null
        && withoutScan(facts, policy).filter(verdict -> verdict.is(Action.REFUSE)).isEmpty();
  }

  /** Thinning deletes no file, so only what keeps VACUUM's expiry away for good stops it. */
  public static Optional<String> whyNotThinned(TableFacts table, Policy vacuum) {
    return Protection.againstDeletes(table, "thin", "")
        .map(refusal -> "it has gc.enabled=false")
        .or(
            () ->
                skippedByVacuum(new CleanupFacts(table, "thin", true, null), vacuum)
                    .map(skip -> skip.reason));
  }

  /**
   * Whether VACUUM would clean the table if Google did not manage it, and so reads it for warnings.
   */
  public static boolean isLeftToGoogle(CleanupFacts facts, Policy vacuum) {
    return Protection.isManagedByGoogle(facts.table.properties)
        && Protection.againstDeletes(facts.table, facts.action, "").isEmpty()
        && Protection.againstVacuum(facts.table, vacuum).isEmpty()
        && ifFormatTooNew(facts.table).isEmpty()
        && facts.mayChange;
  }

  private static Optional<Verdict> ifFormatTooNew(TableFacts table) {
    return table.format <= MetadataFiles.NEWEST_FORMAT
        ? Optional.empty()
        : Optional.of(
            Verdict.refuse(
                ErrorCode.PURGE_UNCHECKED,
                "Cannot clean up %s: it has table format %d, and this release of Lakerail reads"
                    + " formats up to %d. Nothing was changed. Upgrade Lakerail.",
                table.name(),
                table.format,
                MetadataFiles.NEWEST_FORMAT));
  }

  private static Optional<Verdict> skippedByVacuum(CleanupFacts facts, Policy policy) {
    if (Protection.isManagedByGoogle(facts.table.properties)) {
      return Optional.of(Verdict.skip("Google's table management is on for it"));
    }
    return Protection.againstVacuum(facts.table, policy)
        .or(
            () ->
                facts.mayChange
                    ? Optional.empty()
                    : Optional.of(
                        Verdict.skip(
                            "the caller may not change it (permission biglake.tables.update)")));
  }

  private static Optional<String> inUseElsewhere(CleanupFacts facts) {
    String newer =
        " is newer than this catalog's metadata file, so another catalog may be writing the table."
            + " If none is, a failed commit left that file, and the table's next commit ends the"
            + " doubt";
    return Ownership.objection(facts.table)
        .or(() -> LostRefs.objection(facts.table))
        .or(() -> Optional.ofNullable(facts.newerMetadata).map(path -> path + newer));
  }

  /** Why an abandoned folder is not emptied now, whatever references it. */
  public static Optional<Verdict> beforeEmptying(
      TableFacts table, TableFolder folder, Policy policy, Instant now) {
    Optional<Duration> wait = policy.settings.vacuumAbandoned;
    if (wait.isEmpty()) {
      return Optional.of(keep("lakerail.vacuum.abandoned is never"));
    } else if (Protection.againstDrop(table, policy).isPresent()) {
      return Optional.of(Verdict.skip("its table or its namespace is protected"));
    } else if (Protection.namespaceDisablesGc(table)) {
      return Optional.of(Verdict.skip("its namespace has gc.enabled=false"));
    }
    Instant markedAt = folder.markedAt();
    // A file that is newer than the marker shows that the folder was in use after it was marked.
    Instant since = markedAt == null ? now : Collections.max(List.of(markedAt, folder.writtenAt()));
    Instant due =
        Collections.max(
            List.of(since.plus(wait.get()), folder.writtenAt().plus(policy.settings.orphanAge)));
    Verdict waiting =
        Verdict.of(Action.GRACE, "no table references it; VACUUM empties it after " + due, null);
    return withoutScan(new CleanupFacts(table, "empty the folder", true, null), policy)
        .or(() -> Optional.of(waiting).filter(unused -> due.isAfter(now)));
  }

  /** An abandoned folder is emptied whole or not at all. */
  public static Verdict decideEmptying(
      TableFacts table, TableFolder folder, CheckedFiles checked, Policy policy, Instant now) {
    Verdict verdict =
        beforeEmptying(table, folder, policy, now).orElseGet(() -> checked.verdict(table));
    return verdict.is(Action.DELETE) && verdict.plan != null && verdict.plan.keptCount() > 0
        ? keep("a table references it")
        : verdict;
  }

  private static Verdict keep(String why) {
    return Verdict.of(Action.KEEP_FILES, why, null);
  }
}
