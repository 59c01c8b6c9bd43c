package dev.lakerail.guard.purge;

import dev.lakerail.common.Time;
import dev.lakerail.guard.references.SharedState;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes room in a trash that is full of pending purges, by sweeping those that are due. */
public final class TrashSpace {
  private static final Logger LOG = LoggerFactory.getLogger(TrashSpace.class);

  private final Trash trash;
  private final Supplier<Sweep> newSweep;
  private final SharedState.Recent<Boolean> fruitlessSweeps;
  private final Policy policy;
  private final Time time;

  /** For a dry run, {@code newSweep} gives dry runs too. */
  public TrashSpace(
      Trash trash,
      Supplier<Sweep> newSweep,
      SharedState.Recent<Boolean> fruitlessSweeps,
      Policy policy,
      Time time) {
    this.trash = trash;
    this.newSweep = newSweep;
    this.fruitlessSweeps = fruitlessSweeps;
    this.policy = policy;
    this.time = time;
  }

  /** Returns why the drop can have no record, if there is still no room. */
  Optional<String> makeRoom(Target target) {
    NamespaceState state = target.namespace;
    if (state == null
        || policy.settings.scratch.matches(target.table)
        || trash.hasRoom(state.records)) {
      return Optional.empty();
    }
    List<TrashRecord> left = new ArrayList<>(state.records);
    Instant now = time.now();
    boolean mayDrop =
        !DeletionRules.decide(Operation.DROP, target.facts, policy, now).is(Verdict.Action.REFUSE);
    if (mayDrop
        && fruitlessSweeps.get(state.name, now).isEmpty()
        && left.stream().anyMatch(record -> record.isDue(now))) {
      LOG.info(
          "The trash of namespace {} is full of pending purges; sweeping those that are due.",
          state.name);
      Sweep sweep = newSweep.get();
      sweep.run(List.of(state), record -> record.isDue(now));
      Set<String> cleared = sweep.clearedIds();
      if (!left.removeIf(record -> cleared.contains(record.id())) && !policy.isDryRun()) {
        fruitlessSweeps.put(state.name, true, now);
      }
      if (policy.isDryRun()) {
        target.sweptForRoom.addAll(cleared);
      }
    }
    return trash.hasRoom(left)
        ? Optional.empty()
        : Optional.of(
            "the trash is full of pending purges (lakerail.trash.limit="
                + policy.settings.trashLimit
                + "), which PURGE DROPPED TABLES finishes when they are due");
  }
}
