package dev.lakerail.emulator;

import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** How long each kind of call takes; no time at first. A batch waits once, not for each part. */
public final class Latency {
  private final Map<Call, Duration> delays = new ConcurrentHashMap<>();

  Latency() {}

  public Latency set(Call call, Duration delay) {
    delays.put(call, delay);
    return this;
  }

  public Latency set(Service service, Duration delay) {
    Arrays.stream(Call.values())
        .filter(call -> call.service() == service)
        .forEach(call -> set(call, delay));
    return this;
  }

  /**
   * Sets the catalog's calls to what public benchmarks measured over the internet. Assumed:
   * register takes as long as a create, a namespace's create and drop as its update, and the rest
   * 0.2 s.
   */
  public Latency live() {
    set(Service.CATALOG, Duration.ofMillis(200));
    setMillis(100, Call.LIST_NAMESPACES);
    setMillis(300, Call.CONFIG, Call.LOAD_TABLE);
    setMillis(400, Call.DROP_TABLE);
    setMillis(900, Call.UPDATE_NAMESPACE, Call.CREATE_NAMESPACE, Call.DROP_NAMESPACE);
    setMillis(1100, Call.CREATE_TABLE, Call.REGISTER_TABLE);
    setMillis(1250, Call.COMMIT_TABLE);
    return this;
  }

  public Latency clear() {
    delays.clear();
    return this;
  }

  Duration of(Call call) {
    return delays.getOrDefault(call, Duration.ZERO);
  }

  private void setMillis(long millis, Call... calls) {
    for (Call call : calls) {
      set(call, Duration.ofMillis(millis));
    }
  }
}
