package dev.lakerail.guard.history;

import dev.lakerail.names.Names;
import java.time.Instant;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/** What follows RESTORE TABLE … TO: a time, or else a snapshot id, a tag or a branch. */
public final class RestorePoint {
  final @Nullable Instant time;

  /** Empty for a time. */
  final String version;

  final boolean schemaOnly;

  private RestorePoint(@Nullable Instant time, String version, boolean schemaOnly) {
    this.schemaOnly = schemaOnly;
    this.time = time;
    this.version = version;
  }

  public static RestorePoint time(Instant time) {
    return new RestorePoint(time, "", false);
  }

  /** As in Iceberg's queries, a number is a snapshot id, and other text is a tag or branch. */
  public static RestorePoint version(String version) {
    return new RestorePoint(null, version, false);
  }

  /** The schema of this point, with today's rows. */
  public RestorePoint schemaOnly() {
    return new RestorePoint(time, version, true);
  }

  static RestorePoint of(Snapshot snapshot) {
    return version(Long.toString(snapshot.snapshotId()));
  }

  static RestorePoint before(Snapshot snapshot) {
    return time(Instant.ofEpochMilli(snapshot.timestampMillis() - 1));
  }

  @Nullable Long snapshotId() {
    try {
      return Long.valueOf(version);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  String statement(String table) {
    return String.format(
        "RESTORE TABLE %s TO %s AS OF %s%s",
        table, time == null ? "VERSION" : "TIMESTAMP", literal(), schemaOnly ? " SCHEMA ONLY" : "");
  }

  private String literal() {
    if (time != null) {
      return Names.literal(Timestamps.format(time));
    }
    return snapshotId() != null ? version : Names.literal(version);
  }

  @Override
  public String toString() {
    return (time == null ? "version " : "timestamp ") + literal();
  }
}
