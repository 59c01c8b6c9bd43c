package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.FileSet;
import org.jspecify.annotations.Nullable;

/** The files that an operation would delete, held against the reference check. Immutable. */
public final class CheckedFiles {
  public static final CheckedFiles NOT_READ = unknown("its files were not read");

  /** Null if the files are unknown. */
  final @Nullable Plan plan;

  public final CheckResult check;

  public CheckedFiles(FileSet files, String folder, CheckResult check) {
    this.plan = new Plan(files, folder, check.claims);
    this.check = check;
  }

  private CheckedFiles(CheckResult incomplete) {
    this.plan = null;
    this.check = incomplete;
  }

  public static CheckedFiles unknown(String why) {
    return new CheckedFiles(CheckResult.incomplete(why));
  }

  /** The same files, held against another check. */
  public CheckedFiles checkedBy(CheckResult other) {
    if (plan == null
        || (other.claims.equals(check.claims) && other.whyIncomplete.equals(check.whyIncomplete))) {
      return this;
    }
    return new CheckedFiles(plan.files, plan.folder, other);
  }

  /** Deletes what no other table reads, or defers if anything could not be read. */
  Verdict verdict(TableFacts table) {
    String doubt = check.isComplete() ? table.ownership.whyUnknown : check.whyIncomplete;
    return doubt == null
        ? Verdict.of(Verdict.Action.DELETE, check.caveat, plan)
        : Verdict.of(Verdict.Action.DEFER, doubt, plan);
  }
}
