package dev.lakerail.emulator;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The latest requests in order of arrival, and a count of all. Admin requests are left out. */
public final class RequestLog {
  private final Deque<Request> requests = new ArrayDeque<>();
  private final Map<Call, Long> counts = new EnumMap<>(Call.class);
  private final Map<Integer, Long> statuses = new TreeMap<>();
  private long batchParts;
  private int limit = 100_000;

  RequestLog() {}

  public synchronized List<Request> all() {
    return List.copyOf(requests);
  }

  public List<Request> matching(Predicate<Request> filter) {
    return all().stream().filter(filter).collect(Collectors.toList());
  }

  /** Requests by kind; a batch counts once. */
  public synchronized Map<Call, Long> counts() {
    return new EnumMap<>(counts);
  }

  public synchronized long count(Call call) {
    return counts.getOrDefault(call, 0L);
  }

  public synchronized long count(Service service) {
    return Arrays.stream(Call.values())
        .filter(call -> call.service() == service)
        .mapToLong(this::count)
        .sum();
  }

  public synchronized long batchParts() {
    return batchParts;
  }

  /** Answers by HTTP status. */
  public synchronized Map<Integer, Long> statuses() {
    return new TreeMap<>(statuses);
  }

  /** Keeps only the latest requests, 100,000 at first; 0 leaves just the counts. */
  public synchronized void keep(int latest) {
    limit = Math.max(0, latest);
    trim();
  }

  /** Forgets the requests and the counts. */
  public synchronized void clear() {
    requests.clear();
    counts.clear();
    statuses.clear();
    batchParts = 0;
  }

  synchronized void arrived(Request request) {
    counts.merge(request.call(), 1L, Long::sum);
    batchParts += request.parts.size();
    requests.add(request);
    trim();
  }

  synchronized void answered(int status) {
    statuses.merge(status, 1L, Long::sum);
  }

  synchronized void forget(Predicate<Request> filter) {
    requests.removeIf(filter);
  }

  private void trim() {
    while (requests.size() > limit) {
      requests.remove();
    }
  }
}
