package dev.lakerail.histories;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The seeded choices of one history. */
final class Dice {
  private static final List<String> NAMES = List.of("a.t", "a.t2", "a.u", "b.t", "b.u");
  private static final List<String> NAMES_IN_TWO_CATALOGS =
      List.of("a.t", "a.u", "b.t", "x.t", "x.u", "x.v");

  final List<String> names;

  private final SplittableRandom random;
  private final Model model;

  /** The name that the last statement or parked request was about. */
  String focus = "";

  Dice(long seed, Theme theme, Model model) {
    this.names = theme == Theme.SECOND_CATALOG ? NAMES_IN_TWO_CATALOGS : NAMES;
    this.random = new SplittableRandom(seed);
    this.model = model;
  }

  long seed() {
    return random.nextLong();
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int times) {
    return below(times) == 0;
  }

  <T> T pick(List<T> items) {
    return items.get(below(items.size()));
  }

  <T> T oftenFirst(List<T> items) {
    return oneIn(2) ? items.get(0) : pick(items);
  }

  /** Mostly narrows them to those that have a snapshot to expire. */
  List<Holder> mostlyWithHistory(List<Holder> holders) {
    List<Holder> narrowed = new ArrayList<>(holders);
    narrowed.removeIf(holder -> holder.metadata().snapshots().size() < 2);
    return narrowed.isEmpty() || oneIn(3) ? holders : narrowed;
  }

  /** Often the one in focus, so that clients meet on one table. */
  Optional<Holder> holder(List<Holder> holders) {
    boolean focused = oneIn(2);
    return holders.stream()
        .filter(holder -> focused && holder.name.equals(focus))
        .reduce((first, last) -> last)
        .or(() -> holders.isEmpty() ? Optional.empty() : Optional.of(pick(holders)));
  }

  Optional<String> freeName() {
    return freeName(name -> true);
  }

  /** Often the name that was given up last. */
  Optional<String> freeName(Predicate<String> allowed) {
    List<String> free =
        names.stream()
            .filter(allowed)
            .filter(name -> model.table(name).isEmpty())
            .collect(Collectors.toList());
    boolean reuses = oneIn(2);
    return model
        .matching(holder -> reuses && holder.isTable() && free.contains(holder.name))
        .stream()
        .max(Comparator.comparing(holder -> holder.until))
        .map(holder -> holder.name)
        .or(() -> free.isEmpty() ? Optional.empty() : Optional.of(pick(free)));
  }
}
