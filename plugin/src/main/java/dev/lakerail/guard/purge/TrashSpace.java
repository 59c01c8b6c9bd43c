package dev.lakerail.guard.purge;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.SharedState;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.DropRules;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds room for a drop's record. If the trash is full of pending purges, a PURGE sweeps those that
 * are due.
 */
final class TrashSpace {
  private static final Logger LOG = LoggerFactory.getLogger(TrashSpace.class);

  /** In a dry run, the ids of the records that a real run would first sweep out of a full trash. */
  final Set<String> wouldBeSwept = new HashSet<>();

  private final GuardContext context;
  private final Policy policy;

  TrashSpace(GuardContext context, Policy policy) {
    this.context = context;
    this.policy = policy;
  }

  /** Returns the target's facts, which say so if there is still no room. */
  DropFacts makeRoom(Target target) {
    DropFacts facts = target.facts();
    NamespaceState state = target.namespace;
    Trash trash = new Trash(context);
    if (state == null
        || context.settings.scratch.matches(target.table)
        || trash.hasRoom(state.records)) {
      return facts;
    }
    // A plain DROP never deletes a file.
    boolean maySweep =
        policy.purges()
            && !DropRules.decide(facts, Policy.ofPlainDrop(context.settings), context.time.now())
                .is(Verdict.Action.REFUSE);
    Set<String> cleared = maySweep ? sweep(state) : Set.of();
    return trash.hasRoom(state.matching(record -> !cleared.contains(record.id())))
        ? facts
        : facts.withoutRecord(
            "the trash is full of pending purges (lakerail.trash.limit="
                + context.settings.trashLimit
                + "), which PURGE DROPPED TABLES finishes when they are due");
  }

  private Set<String> sweep(NamespaceState state) {
    Instant now = context.time.now();
    SharedState.Recent<Boolean> fruitless = SharedState.of(context.service).fruitlessSweeps;
    if (fruitless.get(state.name, now).isPresent()
        || state.matching(record -> record.isDue(now)).isEmpty()) {
      return Set.of();
    }
    LOG.info(
        "The trash of namespace {} is full of pending purges; sweeping those that are due.",
        state.name);
    Set<String> cleared =
        new Sweep(context, policy.withoutKeepShared(), new TrashListing(context))
            .run(List.of(state), record -> record.isDue(now))
            .clearedIds();
    if (policy.isDryRun()) {
      wouldBeSwept.addAll(cleared);
    } else if (cleared.isEmpty()) {
      fruitless.put(state.name, true, now);
    }
    return cleared;
  }
}
