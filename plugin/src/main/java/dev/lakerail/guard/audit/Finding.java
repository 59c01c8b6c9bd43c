package dev.lakerail.guard.audit;

import dev.lakerail.service.ScanFailure;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One row of an audit. */
final class Finding {
  enum Kind {
    UNREADABLE,
    SHARED_FILES,
    ALIAS,
    NESTED_TABLE,
    OUTSIDE_LOCATION,
    NOT_OWN_FOLDER,
    UNLOADABLE_TABLE,
    DAMAGED_TABLE,
    LARGE_METADATA,
    SMALL_FILES,
    HALF_PURGED,
    OVERDUE_PURGE,
    ABANDONED_FOLDER
  }

  static final Comparator<Finding> ORDER =
      Comparator.<Finding, Kind>comparing(finding -> finding.kind)
          .thenComparing(finding -> finding.subject)
          .thenComparing(finding -> String.valueOf(finding.other));

  private final Kind kind;
  private final String subject;
  private final String advice;
  private @Nullable String other;
  private @Nullable Long files;
  private @Nullable Long bytes;
  private @Nullable Double ageDays;
  private @Nullable String statement;

  Finding(Kind kind, String subject, String advice) {
    this.kind = kind;
    this.subject = subject;
    this.advice = advice;
  }

  static Finding unreadable(ScanFailure failure) {
    return new Finding(
        Kind.UNREADABLE, failure.subject, "This audit is partial: " + failure.cause + ".");
  }

  Finding other(@Nullable String tableOrFile) {
    other = tableOrFile;
    return this;
  }

  Finding size(long fileCount, @Nullable Long byteCount) {
    files = fileCount;
    bytes = byteCount;
    return this;
  }

  Finding age(Duration age) {
    ageDays = Math.round(age.toMinutes() / 14.4) / 100.0;
    return this;
  }

  /** Spark would substitute a variable even in a quoted name, so such a name gets no statement. */
  Finding statement(String sql) {
    statement = sql.contains("${") ? null : sql;
    return this;
  }

  /** Kind, subject, other, files, bytes, age in days, advice, statement. */
  List<Object> values() {
    return Arrays.asList(
        kind.name().toLowerCase(Locale.ROOT),
        subject,
        other,
        files,
        bytes,
        ageDays,
        advice,
        statement);
  }
}
