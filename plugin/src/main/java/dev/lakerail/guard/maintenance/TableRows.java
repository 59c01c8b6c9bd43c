package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.rules.ExpiryRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import dev.lakerail.guard.rules.MetadataGrowth;
import dev.lakerail.guard.rules.SmallFiles;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Puts what becomes of one live table into VACUUM's rows. */
final class TableRows implements TableCleanup.Listener {
  private final VacuumReport report;
  private final TableIdentifier table;
  private final String name;
  private final Retention retention;

  /** Why the table's files could not be checked, if they could not. */
  @Nullable String whyDeferred;

  private final GuardContext context;

  TableRows(GuardContext context, VacuumReport report, TableIdentifier table, Retention retention) {
    this.context = context;
    this.report = report;
    this.table = table;
    this.name = context.names.table(table);
    this.retention = retention;
  }

  AuditLog.Line line(String metadataLocation) {
    return context.log.line("vacuum", name, metadataLocation).partOfSummary();
  }

  @Override
  public void expired(Expiry expiry) {
    addCount(VacuumReport.SNAPSHOT, new TreeSet<>(expiry.expiredIds), "past the retention");
    Set<String> refs = new TreeSet<>(expiry.expiredRefs());
    if (refs.remove(RestoreMarker.TAG)) {
      addCount(VacuumReport.REF, Set.of(RestoreMarker.TAG), "the restored files no longer need it");
    }
    addCount(VacuumReport.REF, refs, "past its max-ref-age-ms");
    warnOfSize(expiry);
    warnOfSmallFiles(expiry.after);
    if (expiry.committed) {
      // Logged now, since the statement may be cancelled before it deletes anything.
      line(expiry.stored.metadataFileLocation())
          .reason(Text.count(expiry.expiredIds.size(), "snapshot") + " expired")
          .write("expired");
    }
  }

  private void warnOfSmallFiles(TableMetadata metadata) {
    SmallFiles.find(metadata)
        .ifPresent(
            files ->
                report.add(
                    name,
                    new FileRow(
                        Outcome.WARN,
                        "small_files",
                        files,
                        "its data files are small, which slows queries; run "
                            + SmallFiles.cure(context.names, table))));
  }

  private void addCount(String kind, Set<?> expired, String reason) {
    if (!expired.isEmpty()) {
      Tally tally = new Tally();
      expired.forEach(one -> tally.add(one.toString(), StoredFile.UNKNOWN_SIZE));
      report.add(name, new FileRow(Outcome.DELETE, kind, tally, reason));
    }
  }

  private void warnOfSize(Expiry expiry) {
    long size = MetadataSize.of(expiry.after);
    long limit = MetadataSize.limit(context.settings);
    MetadataGrowth growth =
        new MetadataGrowth(expiry.before, expiry.after, size, context.time.now());
    Duration kept = ExpiryRules.retention(expiry.after, retention.byDefault, retention.forced);
    if (size < MetadataSize.large(context.settings)
        && (growth.isThinned() || growth.peak(kept) <= limit)) {
      return;
    }
    String cure =
        growth
            .retentionUnder(limit)
            .map(
                shorter ->
                    String.format(
                        Locale.ROOT,
                        "run ALTER TABLE %s SET TBLPROPERTIES ('%s'='%d') and VACUUM again",
                        name,
                        TableProperties.MAX_SNAPSHOT_AGE_MS,
                        shorter.toMillis()))
            .orElse("write through Lakerail, since no retention leaves room for a day's commits");
    addLarge(
        expiry.before,
        size,
        "this table's will get there unless its writer is Lakerail, which thins its history; for"
            + " any other writer, "
            + cure);
  }

  /** For a table that VACUUM leaves alone. */
  void skipped(TableMetadata metadata) {
    long size = MetadataSize.of(metadata);
    if (size >= MetadataSize.large(context.settings)) {
      addLarge(
          metadata,
          size,
          "this table's is near that; expire some of its snapshots with "
              + context.names.call("expire_snapshots", table));
    }
  }

  @Override
  public void leftToGoogle(TableMetadata metadata, UnusedFiles unused) {
    warnOfMissing(unused.missing);
    warnOfSmallFiles(metadata);
    if (!unused.orphans.isEmpty() && unused.doubtAboutOrphans(name) == null) {
      Tally orphans = new Tally();
      unused.orphans.forEach(file -> orphans.add(file.path, file.size));
      String reason =
          "Google's table management removes no orphan files; run "
              + context.names.call("remove_orphan_files", table);
      report.add(name, new FileRow(Outcome.WARN, "orphan", orphans, reason));
    }
    Tally refs = new Tally();
    metadata.refs().keySet().stream()
        .filter(ref -> !ref.equals(SnapshotRef.MAIN_BRANCH))
        .sorted()
        .forEach(ref -> refs.add(ref, StoredFile.UNKNOWN_SIZE));
    if (refs.count() > 0) {
      String reason =
          "Google's table management expires no snapshot while the table has a tag or branch; drop"
              + " them, or run "
              + context.names.call("expire_snapshots", table);
      report.add(name, new FileRow(Outcome.WARN, VacuumReport.REF, refs, reason));
    }
  }

  private void addLarge(TableMetadata metadata, long size, String reason) {
    Tally file = new Tally();
    file.add(metadata.metadataFileLocation(), size);
    report.add(
        name,
        new FileRow(
            Outcome.WARN,
            "large_metadata",
            file,
            "the service refuses commits once the metadata passes its cap of 1 MB, and " + reason));
  }

  void found(UnusedFiles unused) {
    warnOfMissing(unused.missing);
    if (unused.pending.count() > 0) {
      report.add(
          name,
          new FileRow(
              Outcome.KEEP,
              "orphan",
              unused.pending,
              "a stopped Flink job may yet commit them; they go 90 days after its last commit"));
    }
  }

  private void warnOfMissing(Tally files) {
    if (files.count() > 0) {
      String reason =
          "the table reads files that are missing or damaged; while the bucket still keeps good"
              + " copies, RESTORE TABLE "
              + name
              + " FROM STORAGE brings them back";
      report.add(name, new FileRow(Outcome.WARN, "missing_file", files, reason));
    }
  }

  @Override
  public void refused(Verdict verdict) {
    report.addAll(name, verdict.rows());
  }

  @Override
  public void decided(Verdict verdict, @Nullable Deletion deletion) {
    if (verdict.is(Verdict.Action.DEFER)) {
      whyDeferred = verdict.reason;
    }
    if (deletion == null || deletion.isComplete()) {
      report.addAll(name, verdict.rows());
    } else {
      report.addFailed(name, deletion);
    }
  }

  void add(Outcome outcome, String reason) {
    report.add(name, outcome, reason);
  }
}
