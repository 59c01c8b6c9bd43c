package dev.lakerail.emulator;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** So many calls in any window of time. Assumed: the window slides, and refused calls are free. */
final class RateLimit {
  private final Deque<Long> admitted = new ArrayDeque<>();
  private final int limit;
  private final long windowMillis;

  /** A limit of 0 is none. */
  RateLimit(int limit, Duration window) {
    this.limit = limit;
    this.windowMillis = window.toMillis();
  }

  synchronized boolean admits(long now) {
    if (limit <= 0) {
      return true;
    }
    while (!admitted.isEmpty() && admitted.element() <= now - windowMillis) {
      admitted.remove();
    }
    return admitted.size() < limit && admitted.add(now);
  }
}
