package dev.lakerail.benchmark;

import java.util.Locale;
import java.util.function.Consumer;

/** What can be measured, in the order of a complete run. */
enum Row {
  PURGE_5("PURGE of 5 files", Jvm.SHARED, bench -> new PurgeRows(bench).fiveFiles()),
  PURGE_5_LIVE(
      "PURGE of 5 files, at the live service's latencies",
      Jvm.SHARED,
      bench -> new PurgeRows(bench).fiveFilesLive()),
  PURGE_10K("PURGE of 10,000 files", Jvm.SHARED, bench -> new PurgeRows(bench).tenThousandFiles()),
  PURGE_100K(
      "PURGE of 100,000 files", Jvm.SHARED, bench -> new PurgeRows(bench).hundredThousandFiles()),
  PURGE_BURST(
      "ten purges in a row among 42 tables", Jvm.SHARED, bench -> new PurgeRows(bench).burst()),
  PURGE_THROTTLED(
      "PURGE of 100,000 files on a bucket that takes 1,000 writes a second",
      Jvm.SHARED,
      bench -> new ThrottledRows(bench).purge()),
  VACUUM("VACUUM CATALOG of 300 tables", Jvm.SHARED, bench -> new VacuumRows(bench).besideStock()),
  PROCEDURES(
      "one call of expire_snapshots and of remove_orphan_files",
      Jvm.SHARED,
      bench -> new VacuumRows(bench).procedures()),
  WALKTHROUGH(
      "Google's walkthrough, run twice",
      Jvm.SHARED,
      bench -> new EverydayRows(bench).walkthrough()),
  STATEMENTS("SELECT, INSERT and MERGE", Jvm.SHARED, bench -> new EverydayRows(bench).statements()),
  FIRST_STATEMENT(
      "a session's first statement", Jvm.SHARED, bench -> new EverydayRows(bench).firstStatement()),
  FLEET_DROP("one PURGE among 3,000 tables", Jvm.SHARED, bench -> new FleetRows(bench).drop()),
  FLEET_SWEEP(
      "a sweep of 500 purges among 3,000 tables",
      Jvm.SHARED,
      bench -> new FleetRows(bench).sweep()),
  FLEET_VACUUM(
      "VACUUM CATALOG of 3,000 tables", Jvm.SHARED, bench -> new FleetRows(bench).vacuum()),
  FLEET_EXPIRE(
      "the loop of both procedures among 3,000 tables",
      Jvm.SHARED,
      bench -> new FleetRows(bench).expire()),
  FLEET_AUDIT("AUDIT CATALOG of 3,000 tables", Jvm.SHARED, bench -> new FleetRows(bench).audit()),
  RESTORE(
      "RESTORE of a table with 10,000 files",
      Jvm.SHARED,
      bench -> new RecoveryRows(bench).restore()),
  RESTORE_10K(
      "RESTORE that puts 10,000 files back",
      Jvm.SHARED,
      bench -> new RecoveryRows(bench).restoreTenThousand()),
  REVERT(
      "listing and reverting a job that touched 100 of 300 tables",
      Jvm.SHARED,
      bench -> new RevertRows(bench).revert()),
  HISTORY(
      "DESCRIBE HISTORY of 100 commits", Jvm.SHARED, bench -> new RecoveryRows(bench).history()),
  UNDROP_10K(
      "UNDROP FROM STORAGE of 10,000 files",
      Jvm.SHARED,
      bench -> new RecoveryRows(bench).undropTenThousand()),
  SCALING(
      "a scan of 300, 3,000 and 30,000 tables, with no quota",
      Jvm.SHARED,
      bench -> new ScanRows(bench).scaling()),
  VACUUM_COLD(
      "VACUUM CATALOG of 300 tables, as a new JVM's first statement",
      Jvm.ALONE,
      bench -> new VacuumRows(bench).cold(Side.LAKERAIL)),
  JAVA_API_COLD(
      "the same clean-up through Iceberg's Java API, in a new JVM",
      Jvm.ALONE,
      bench -> new VacuumRows(bench).cold(Side.STOCK)),
  VACUUM_SCALING(
      "VACUUM CATALOG of 300, 3,000 and 30,000 tables, with no quota",
      Jvm.ALONE,
      bench -> new VacuumRows(bench).scaling()),
  STREAM(
      "30 days of one commit a minute, with a nightly VACUUM",
      Jvm.ALONE,
      bench -> new StreamRows(bench).month()),
  STREAM_ORPHANS(
      "remove_orphan_files of 30,000 orphans, with stream_results",
      Jvm.SMALL_RESULTS,
      bench -> new LargeTableRows(bench).streamedOrphans()),
  VACUUM_1M(
      "VACUUM TABLE of 1,000,000 files in 512 MB",
      Jvm.SMALL_HEAP,
      bench -> new LargeTableRows(bench).vacuum()),
  VACUUM_CLUSTER(
      "the same on two executors",
      Jvm.CLUSTER,
      bench -> new LargeTableRows(bench).vacuumOnCluster()),
  PURGE_1M(
      "PURGE of 1,000,000 files in 256 MB", Jvm.SMALL_HEAP, bench -> new HeapRows(bench).purge()),
  AUDIT_1M(
      "AUDIT CATALOG of 1,000,000 objects in 256 MB",
      Jvm.SMALL_HEAP,
      bench -> new HeapRows(bench).audit()),
  UNDROP_100K(
      "UNDROP FROM STORAGE of 100,000 files in 256 MB",
      Jvm.SMALL_HEAP,
      bench -> new RecoveryRows(bench).undropHundredThousand()),
  RESTORE_1M(
      "RESTORE that puts 1,000,000 files back in 512 MB",
      Jvm.SMALL_HEAP,
      bench -> new RecoveryRows(bench).restoreMillion()),
  CROSSOVER(
      "reading manifests on the driver and on executors",
      Jvm.CLUSTER,
      bench -> new ScanRows(bench).crossover());

  /** The Spark driver that a row needs. */
  enum Jvm {
    /** One for all such rows, so that it warms up once. */
    SHARED("local[*]", "-Xmx2g"),
    /** One for each row, since an earlier row's caches would count as idle heap. */
    ALONE("local[*]", "-Xmx2g"),
    /** One for each row, since running out of memory may wreck it. */
    SMALL_HEAP("local[*]", "-Xmx768m"),
    SMALL_RESULTS("local[*]", "-Dspark.driver.maxResultSize=1500k"),
    CLUSTER("local-cluster[2,1,1024]", "-Xmx2g");

    final String master;
    final String option;

    Jvm(String master, String option) {
      this.master = master;
      this.option = option;
    }
  }

  final String title;
  final Jvm jvm;

  @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
  final Consumer<Bench> measurement;

  Row(String title, Jvm jvm, Consumer<Bench> measurement) {
    this.title = title;
    this.jvm = jvm;
    this.measurement = measurement;
  }

  /** Its name on the command line. */
  String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
