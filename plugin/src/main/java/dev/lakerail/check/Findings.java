package dev.lakerail.check;

import dev.lakerail.common.ErrorCode;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The outcome of each check. A later outcome of a check replaces an earlier one. */
final class Findings {
  private final Map<Check, List<String>> rows = new EnumMap<>(Check.class);
  private String whySkipped = "";

  void ok(Check check, String what) {
    put(check, "ok", what, "");
  }

  /** Each warning is a sentence on the cause, which may be followed by more on the fix. */
  void okUnless(Check check, List<String> warnings, String what) {
    if (warnings.isEmpty()) {
      ok(check, what);
      return;
    }
    List<String[]> parts =
        warnings.stream()
            .map(warning -> (warning + " ").split("(?<=\\.) ", 2))
            .collect(Collectors.toList());
    warn(
        check,
        parts.stream().map(part -> part[0]).collect(Collectors.joining(" ")),
        parts.stream().map(part -> part[1]).collect(Collectors.joining()).strip());
  }

  void warn(Check check, String cause, String fix) {
    put(check, "warning", cause, fix);
  }

  void skip(Check check, String why) {
    put(check, "skipped", why, "");
  }

  void fail(Check check, Throwable failure) {
    String message = String.valueOf(failure.getMessage());
    int fix = message.lastIndexOf(ErrorCode.FIX);
    if (fix < 0) {
      put(check, "failed", failure.toString(), "");
    } else {
      put(
          check,
          "failed",
          message.substring(0, fix),
          message.substring(fix + ErrorCode.FIX.length()));
    }
  }

  /** Fails a check that the ones not yet made depend on. */
  void stop(Check check, Throwable failure) {
    fail(check, failure);
    whySkipped = "Not checked, as the " + check.label() + " check failed.";
  }

  List<List<String>> rows() {
    return Arrays.stream(Check.values())
        .map(check -> rows.getOrDefault(check, List.of(check.label(), "skipped", whySkipped, "")))
        .collect(Collectors.toUnmodifiableList());
  }

  private void put(Check check, String status, String cause, String fix) {
    rows.put(check, List.of(check.label(), status, cause, fix));
  }
}
