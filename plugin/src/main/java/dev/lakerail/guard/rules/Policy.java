package dev.lakerail.guard.rules;

import dev.lakerail.config.GuardSettings;
import java.util.Set;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;

/** The settings, and what the statement adds to them. */
public final class Policy {
  private enum Statement {
    DROP,
    PURGE,
    VACUUM
  }

  public final GuardSettings settings;
  private final Set<PurgeOption> options;
  private final Statement statement;

  private Policy(GuardSettings settings, Set<PurgeOption> options, Statement statement) {
    this.settings = settings;
    this.options = options;
    this.statement = statement;
  }

  /** For a purge, a sweep or a procedure. */
  public static Policy of(GuardSettings settings, Set<PurgeOption> options) {
    return new Policy(settings, options, Statement.PURGE);
  }

  public static Policy ofVacuum(GuardSettings settings, Set<PurgeOption> options) {
    return new Policy(settings, options, Statement.VACUUM);
  }

  public static Policy ofPlainDrop(GuardSettings settings) {
    return new Policy(settings, Set.of(), Statement.DROP);
  }

  /**
   * For the sweep that makes room in a full trash, which the statement's KEEP SHARED does not
   * reach.
   */
  public Policy withoutKeepShared() {
    return of(settings, Sets.intersection(options, Set.of(PurgeOption.DRY_RUN)));
  }

  public boolean purges() {
    return statement != Statement.DROP;
  }

  public boolean isVacuum() {
    return statement == Statement.VACUUM;
  }

  /** The rules never ask this, so that a dry run gets the verdict of the real one. */
  public boolean isDryRun() {
    return options.contains(PurgeOption.DRY_RUN);
  }

  /** Whether the statement returns rows, for which files are worth counting even if none goes. */
  public boolean showsRows() {
    return !options.isEmpty();
  }

  public boolean keepsShared() {
    return saysKeepShared() || settings.whenShared == GuardSettings.WhenShared.KEEP;
  }

  boolean saysKeepShared() {
    return options.contains(PurgeOption.KEEP_SHARED);
  }
}
