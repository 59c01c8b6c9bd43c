package dev.lakerail.emulator;

/** How a blocked host fails. Assumed: Google documents the blocks, but not how they look. */
public enum Outage {
  /** Takes requests and never answers. */
  HANG,
  /** Refuses connections, and drops those that are open. */
  REFUSE,
  /** Answers 403. */
  FORBID
}
