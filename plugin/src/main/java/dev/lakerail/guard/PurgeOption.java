package dev.lakerail.guard;

/** The words that may follow a purge. */
public enum PurgeOption {
  DRY_RUN,
  KEEP_SHARED
}
