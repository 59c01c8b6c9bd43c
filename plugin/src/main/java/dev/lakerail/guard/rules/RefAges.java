package dev.lakerail.guard.rules;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * Which tags and branches have outlived their {@code max-ref-age-ms}. A ref's age counts from when
 * its snapshot stopped being current.
 *
 * <p>Each expiry cuts more off the snapshot log, so a snapshot that has left the log would seem to
 * stay young for ever. Its time is therefore noted in a table property while such a ref holds it.
 */
final class RefAges {
  /** Comma-separated pairs of {@code SNAPSHOT_ID=EPOCH_MILLIS}. */
  static final String PROPERTY = "lakerail.superseded-at";

  private static final Pattern PAIR = Pattern.compile("(-?\\d+)=(\\d{1,18})");

  private final TableMetadata table;
  private final SnapshotTimes times;
  private final Map<String, Long> noted = new HashMap<>();

  RefAges(TableMetadata table, SnapshotTimes times) {
    this.table = table;
    this.times = times;
    PAIR.matcher(table.property(PROPERTY, ""))
        .results()
        .forEach(pair -> noted.put(pair.group(1), Long.valueOf(pair.group(2))));
  }

  boolean hasExpired(String name, Instant now) {
    return now.toEpochMilli() - supersededAt(table.ref(name).snapshotId()) > maxAge(name);
  }

  /** Adds the times that the metadata no longer shows after an expiry, and drops unused ones. */
  TableMetadata noteIn(TableMetadata expired) {
    SnapshotTimes after = new SnapshotTimes(expired);
    String pairs =
        expired.refs().keySet().stream()
            .filter(name -> maxAge(name) < Long.MAX_VALUE)
            .map(name -> expired.ref(name).snapshotId())
            .filter(id -> after.predatesLog(expired.snapshot(id)))
            .distinct()
            .sorted()
            .map(id -> id + "=" + supersededAt(id))
            .collect(Collectors.joining(","));
    if (pairs.equals(table.property(PROPERTY, ""))) {
      return expired;
    }
    TableMetadata.Builder builder = TableMetadata.buildFrom(expired);
    return (pairs.isEmpty()
            ? builder.removeProperties(Set.of(PROPERTY))
            : builder.setProperties(Map.of(PROPERTY, pairs)))
        .build();
  }

  private long supersededAt(long id) {
    Snapshot snapshot = table.snapshot(id);
    return Math.max(
        times.supersededAt(snapshot),
        noted.getOrDefault(Long.toString(id), times.supersededBy(snapshot)));
  }

  private long maxAge(String name) {
    long ofTable = table.propertyAsLong(TableProperties.MAX_REF_AGE_MS, Long.MAX_VALUE);
    return name.equals(SnapshotRef.MAIN_BRANCH)
        ? Long.MAX_VALUE
        : Objects.requireNonNullElse(table.ref(name).maxRefAgeMs(), ofTable);
  }
}
