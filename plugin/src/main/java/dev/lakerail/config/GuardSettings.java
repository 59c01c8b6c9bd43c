package dev.lakerail.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The properties that govern drops and maintenance. They are parsed for each statement. */
public final class GuardSettings {
  public enum Mode {
    ENFORCE,
    REPORT,
    OFF
  }

  public enum Scope {
    CATALOG,
    NAMESPACE,
    TABLE
  }

  public enum WhenShared {
    REFUSE,
    KEEP
  }

  public enum WhenUnchecked {
    DEFER,
    REFUSE
  }

  private static final String NEVER = "never";

  private static final Setting<Mode> MODE =
      Setting.choice("lakerail.guard", Mode.class)
          .defaultValue("enforce")
          .doc(
              "`enforce`; `report`, for a trial: a PURGE that the reference check would refuse is"
                  + " logged and becomes a plain DROP; or `off`: stock Iceberg's drops and"
                  + " maintenance.");
  private static final Setting<Scope> SCOPE =
      Setting.choice("lakerail.guard.scope", Scope.class)
          .defaultValue("catalog")
          .doc(
              "Whose references are checked: `catalog`, `namespace` or `table`. `table` is only for"
                  + " a table that lies under its own `NAMESPACE/TABLE/`; any other gets"
                  + " `catalog`.");
  private static final Setting<Integer> READS_PER_MINUTE =
      Setting.positiveInt("lakerail.guard.reads-per-minute")
          .defaultValue("300")
          .doc(
              "The share of the service's read quota that one JVM's checks may use. A DROP checks"
                  + " at once only if its scope fits in one minute's reads.");
  private static final Setting<Integer> EXECUTOR_MANIFESTS =
      Setting.positiveInt("lakerail.guard.executor-manifests")
          .defaultValue("10000")
          .doc(
              "Spark's executors read the manifests of one table, or of 1,000 scanned tables, if"
                  + " there are more of them than this, or if they name 25 times as many files.");
  private static final Setting<Globs> PROTECT =
      Globs.setting("lakerail.protect")
          .doc(
              "Tables that can't be dropped: comma-separated globs (`*`, `?`) over the service's"
                  + " `namespace.table`, in any letter case.");
  private static final Setting<Globs> SCRATCH =
      Globs.setting("lakerail.scratch")
          .doc(
              "Globs for disposable tables, whose drops have no record, no grace, and scope"
                  + " `table`. Letter case must match.");
  private static final Setting<Duration> GRACE =
      Setting.of("lakerail.purge.grace", Durations.EXPECTED, Durations::parse)
          .defaultValue("0")
          .doc(
              "Above 0 (`7d`, `36h`, `10m`, `30s`), PURGE drops at once, with no reference check,"
                  + " and can be undone; the sweep checks and deletes later.");
  private static final Setting<WhenShared> SHARED =
      Setting.choice("lakerail.purge.shared", WhenShared.class)
          .defaultValue("refuse")
          .doc(
              "When another table reads some of the files: `refuse`, or `keep`: drop, delete what"
                  + " only this table has, and report the rest.");
  private static final Setting<WhenUnchecked> UNCHECKED =
      Setting.choice("lakerail.purge.unchecked", WhenUnchecked.class)
          .defaultValue("defer")
          .doc(
              "When the check can't be done now: `defer` drops, keeps the files for the sweep, and"
                  + " warns; or `refuse`.");
  private static final Setting<Integer> TRASH_LIMIT =
      Setting.positiveInt("lakerail.trash.limit")
          .defaultValue("100")
          .doc("How many dropped tables a namespace remembers.");

  private static final Setting<Duration> VACUUM_RETAIN =
      Setting.of("lakerail.vacuum.retain", Durations.EXPECTED_DAYS, Durations::atLeastOneDay)
          .defaultValue("7d")
          .doc(
              "How long VACUUM keeps a snapshot after it stopped being current, for a table that"
                  + " sets no `history.expire.max-snapshot-age-ms`. At least `1d`.");

  private static final Setting<Duration> VACUUM_ORPHAN_AGE =
      Setting.of(
              "lakerail.vacuum.orphan-age",
              Durations.EXPECTED_DAYS + ". The files of a running write look like orphans",
              Durations::atLeastOneDay)
          .defaultValue("3d")
          .doc("VACUUM takes no younger file for an orphan. At least `1d`.");

  private static final Setting<Optional<Duration>> VACUUM_DROPPED =
      Setting.of(
              "lakerail.vacuum.dropped",
              "never, or a whole number with a unit, from 1h to 36500d. Give months in days",
              text -> unlessNever(text).map(age -> Durations.atLeast(Duration.ofHours(1), age)))
          .defaultValue(NEVER)
          .doc(
              "`VACUUM CATALOG` purges plain drops that have been in the trash for this long. At"
                  + " least `1h`.");

  private static final Setting<Optional<Duration>> VACUUM_ABANDONED =
      Setting.of(
              "lakerail.vacuum.abandoned",
              "never, or " + Durations.EXPECTED_DAYS,
              text -> unlessNever(text).map(Durations::atLeastOneDay))
          .defaultValue(NEVER)
          .doc(
              "`VACUUM CATALOG` empties table folders that no table or trash record has referenced"
                  + " for this long. At least `1d`. Set it only if no other catalog keeps tables"
                  + " under these namespaces' locations.");

  private static final Setting<Optional<Integer>> HISTORY_BYTES =
      Setting.of(
              "lakerail.history.max-bytes",
              "off, or a number of bytes from 10000 to 100000000",
              text ->
                  Optional.of(text)
                      .filter(value -> !value.equalsIgnoreCase("off"))
                      .map(value -> Setting.between(10_000, 100_000_000, value)))
          .defaultValue("800000")
          .doc(
              "When a table's metadata passes this size, the writer that sees it thins the history"
                  + " to three quarters of it. Raise it where Google has raised the cap of 1 MB."
                  + " `off` never thins.");

  public static final List<Setting<?>> ALL =
      List.of(
          MODE,
          SCOPE,
          READS_PER_MINUTE,
          EXECUTOR_MANIFESTS,
          PROTECT,
          SCRATCH,
          GRACE,
          SHARED,
          UNCHECKED,
          TRASH_LIMIT,
          VACUUM_RETAIN,
          VACUUM_ORPHAN_AGE,
          VACUUM_DROPPED,
          VACUUM_ABANDONED,
          HISTORY_BYTES);

  public final Mode mode;
  public final Scope scope;
  public final int readsPerMinute;
  public final int executorManifests;
  public final Globs protect;
  public final Globs scratch;
  public final Duration grace;
  public final WhenShared whenShared;
  public final WhenUnchecked whenUnchecked;
  public final int trashLimit;

  public final Duration vacuumRetain;
  public final Duration orphanAge;
  public final Optional<Duration> vacuumDropped;
  public final Optional<Duration> vacuumAbandoned;

  /** Empty if histories are never thinned. */
  public final Optional<Integer> historyBudget;

  /** Under {@code gs://} the service takes a table back only under the name of its folder. */
  public final boolean registersUnderAnyName;

  public GuardSettings(Map<String, String> properties) {
    mode = MODE.value(properties);
    scope = SCOPE.value(properties);
    readsPerMinute = READS_PER_MINUTE.value(properties);
    executorManifests = EXECUTOR_MANIFESTS.value(properties);
    protect = PROTECT.find(properties).orElse(Globs.NONE);
    scratch = SCRATCH.find(properties).orElse(Globs.NONE);
    grace = GRACE.value(properties);
    whenShared = SHARED.value(properties);
    whenUnchecked = UNCHECKED.value(properties);
    trashLimit = TRASH_LIMIT.value(properties);

    vacuumRetain = VACUUM_RETAIN.value(properties);
    orphanAge = VACUUM_ORPHAN_AGE.value(properties);
    vacuumDropped = VACUUM_DROPPED.value(properties);
    vacuumAbandoned = VACUUM_ABANDONED.value(properties);
    historyBudget = HISTORY_BYTES.value(properties);
    registersUnderAnyName =
        !properties.getOrDefault("warehouse", "").regionMatches(true, 0, "gs:", 0, 3);
  }

  private static Optional<String> unlessNever(String text) {
    return text.equalsIgnoreCase(NEVER) ? Optional.empty() : Optional.of(text);
  }
}
