package dev.lakerail.guard.rules;

import com.google.errorprone.annotations.FormatMethod;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.connect.LakerailException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/** What an operation will do. A dry run shows it, and a real run carries it out. Immutable. */
public final class Verdict {
  public enum Action {
    DELETE,
    /** Go on, and delete nothing. */
    KEEP_FILES,
    /** Go on, and let a later run delete the files once a waiting period is over. */
    GRACE,
    /** Go on, and let a later run check and delete the files. */
    DEFER,
    /** Change nothing. */
    REFUSE,
    /** Remove the trash record, and delete nothing. */
    FORGET
  }

  public final Action action;

  /** For a refusal the whole message, and otherwise a clause, which may be empty. */
  public final String reason;

  public final @Nullable ErrorCode code;
  public final @Nullable Plan plan;

  private Verdict(Action action, String reason, @Nullable ErrorCode code, @Nullable Plan plan) {
    this.action = action;
    this.reason = reason;
    this.code = code;
    this.plan = plan;
  }

  public static Verdict of(Action action, String reason, @Nullable Plan plan) {
    return new Verdict(action, reason, null, plan);
  }

  @FormatMethod
  static Verdict refuse(ErrorCode code, String format, Object... arguments) {
    return new Verdict(Action.REFUSE, code.message(format, arguments), code, null);
  }

  /** VACUUM shows this as a row, and never throws it. */
  public static Verdict skip(String why) {
    return of(Action.REFUSE, why, null);
  }

  Verdict withPlan(@Nullable Plan newPlan) {
    return new Verdict(action, reason, code, newPlan);
  }

  public boolean is(Action expected) {
    return action == expected;
  }

  /** The exception of a refusal. For {@code gc.enabled=false} its type is stock Iceberg's. */
  public RuntimeException refusal() {
    return code == ErrorCode.GC_DISABLED
        ? new ValidationException("%s", reason)
        : new LakerailException(Objects.requireNonNull(code).name(), reason, null);
  }

  public void throwIfRefused() {
    if (is(Action.REFUSE)) {
      throw refusal();
    }
  }

  public List<FileRow> rows() {
    if (is(Action.DELETE) && plan != null) {
      List<FileRow> rows = plan.rows();
      if (!reason.isEmpty()) {
        rows.add(FileRow.whole(FileRow.Outcome.DELETE, reason));
      }
      return rows;
    }
    FileRow.Outcome outcome = outcome();
    if (plan == null || plan.files.isEmpty()) {
      return List.of(FileRow.whole(outcome, reason));
    }
    if (plan.isShared() && outcome != FileRow.Outcome.DEFER) {
      String ownReason =
          is(Action.REFUSE) ? "only this table has them, but the purge is refused" : reason;
      return plan.rows(FileRow.Outcome.KEEP, ownReason, outcome);
    }
    return plan.rows(outcome, reason, outcome);
  }

  private FileRow.Outcome outcome() {
    switch (action) {
      case REFUSE:
        return FileRow.Outcome.REFUSE;
      case GRACE:
      case DEFER:
        return FileRow.Outcome.DEFER;
      default:
        return FileRow.Outcome.KEEP;
    }
  }
}
