package dev.lakerail.guard.files;

/** What the reading of a manifest or a manifest list showed. */
public enum Condition {
  WHOLE,
  /**
   * It is there, but it can't be decoded, or its length or counts are not what its parent gives.
   */
  DAMAGED,
  MISSING
}
