package dev.lakerail.guard;

import dev.lakerail.common.Parallel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The requests that reach the fake service and storage, one at a time. Each is named by what it
 * does and how often it has been made, as in {@code load s.t (2)}, so that a test finds the same
 * request again however the threads are scheduled. Requests are selected by the start of that name.
 */
public final class Calls {
  private final List<String> log = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final List<Map.Entry<String, Runnable>> before = new ArrayList<>();
  private final List<Map.Entry<String, Runnable>> after = new ArrayList<>();

  synchronized <T> T make(String request, Supplier<T> work) {
    Parallel.checkCancelled();
    String call = request + " (" + counts.merge(request, 1, Integer::sum) + ")";
    log.add(call);
    run(before, call);
    T answer = work.get();
    run(after, call);
    return answer;
  }

  private static void run(List<Map.Entry<String, Runnable>> hooks, String call) {
    List.copyOf(hooks).stream()
        .filter(hook -> call.startsWith(hook.getKey()))
        .forEach(hook -> hook.getValue().run());
  }

  public synchronized void before(String calls, Runnable action) {
    before.add(Map.entry(calls, action));
  }

  public synchronized void after(String calls, Runnable action) {
    after.add(Map.entry(calls, action));
  }

  /** The calls so far that start with any of these, in order. */
  public synchronized List<String> named(String... starts) {
    return log.stream()
        .filter(call -> Stream.of(starts).anyMatch(call::startsWith))
        .collect(Collectors.toList());
  }

  public List<String> all() {
    return named("");
  }

  /** The calls so far that change the catalog or storage. */
  public List<String> changes() {
    return named("update ", "commit ", "drop ", "register ", "put ", "delete ", "restore ");
  }

  /** Forgets the calls so far, and all that was to happen at later ones. */
  public synchronized void reset() {
    log.clear();
    counts.clear();
    removeHooks();
  }

  synchronized void removeHooks() {
    before.clear();
    after.clear();
  }
}
