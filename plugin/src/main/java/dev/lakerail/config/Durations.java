package dev.lakerail.config;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as settings and statements write them. */
public final class Durations {
  static final String EXPECTED =
      "0, or a whole number with a unit, such as 7d, 36h, 10min or 30s, up to 36500d. Write min for"
          + " minutes, and give months in days";
  static final String EXPECTED_DAYS =
      "a whole number with a unit, from 1d to 36500d. Give months in days";

  /** A hundred years, so that every time that is reckoned with it can be stored and read. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private static final Pattern FORM =
      Pattern.compile("(\\d{1,12}) *(d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)");

  /** These are as likely to mean months as minutes, and that mistake would delete data. */
  private static final Pattern MAYBE_MONTHS = Pattern.compile("0*([1-9]|11|12|13|18|24|36|48) *m");

  private static final Map<Character, Long> SECONDS =
      Map.of('d', 86_400L, 'h', 3_600L, 'm', 60L, 's', 1L);

  private Durations() {}

  /** Throws {@link IllegalArgumentException} for any other form, a bare number included. */
  public static Duration parse(String text) {
    String clean = text.strip().toLowerCase(Locale.ROOT);
    if (clean.equals("0")) {
      return Duration.ZERO;
    }
    Matcher form = FORM.matcher(clean);
    if (!form.matches()) {
      throw new IllegalArgumentException("expected " + EXPECTED);
    }
    if (MAYBE_MONTHS.matcher(clean).matches()) {
      throw new IllegalArgumentException("m could mean minutes or months, so expected " + EXPECTED);
    }
    long unit = Objects.requireNonNull(SECONDS.get(form.group(2).charAt(0)));
    Duration duration = Duration.ofSeconds(Long.parseLong(form.group(1)) * unit);
    if (duration.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException("expected " + EXPECTED);
    }
    return duration;
  }

  /** For an age at which a nightly job deletes, with nobody watching. */
  static Duration atLeastOneDay(String text) {
    return atLeast(Duration.ofDays(1), text);
  }

  static Duration atLeast(Duration floor, String text) {
    Duration duration = parse(text);
    if (duration.compareTo(floor) < 0) {
      throw new IllegalArgumentException("too short");
    }
    return duration;
  }
}
