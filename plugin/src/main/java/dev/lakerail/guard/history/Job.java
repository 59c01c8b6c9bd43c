package dev.lakerail.guard.history;

import dev.lakerail.guard.files.RestoreMarker;
import java.time.Instant;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/** What REVERT APPLICATION undoes: one application's commits and drops, from some time on. */
public final class Job {
  final String applicationId;
  private final Instant since;

  public Job(String applicationId, @Nullable Instant since) {
    this.applicationId = applicationId;
    this.since = Objects.requireNonNullElse(since, Instant.EPOCH);
  }

  boolean did(@Nullable String application, Instant at) {
    return applicationId.equals(application) && !at.isBefore(since);
  }

  /** A REVERT does not count, so that a session can revert its own work, and do so again. */
  boolean made(Snapshot snapshot) {
    return did(Summaries.applicationId(snapshot), Instant.ofEpochMilli(snapshot.timestampMillis()))
        && !Summaries.isRevert(snapshot)
        && !RestoreMarker.is(snapshot)
        && Summaries.get(snapshot, Summaries.SINK_STEP) == null;
  }

  /** Whether the job's commits can include one from before this snapshot. */
  boolean mayPrecede(Snapshot snapshot) {
    return since.toEpochMilli() < snapshot.timestampMillis();
  }
}
