package dev.lakerail.histories;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What happened in one history, line by line and in counts. */
final class Journal {
  private static final Pattern BUCKET = Pattern.compile("gs://[^/\\s]+/");
  private static final Pattern RANDOM_ID =
      Pattern.compile(
          "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|\\b\\p{XDigit}{12}\\b|\\b[1-9]\\d{14,18}\\b");

  private static final Pattern CODE = Pattern.compile("LAKERAIL_\\w+");

  final List<String> lines = new ArrayList<>();
  final Map<String, Long> counts = new TreeMap<>();

  void note(String line) {
    lines.add(line);
  }

  void note(Move move, String detail) {
    count(name(move));
    note(name(move) + " " + detail);
  }

  static String name(Move move) {
    return "stock " + move;
  }

  void count(String what) {
    counts.merge(what, 1L, Long::sum);
  }

  /** Counts a history once, however often this happens in it. */
  void countOnce(String what) {
    if (counts.put(what, 1L) == null) {
      note("      ! " + what);
    }
  }

  /** Leaves out what differs from run to run: the bucket, and the ids that Lakerail draws. */
  static String normalise(String text) {
    return RANDOM_ID.matcher(BUCKET.matcher(text).replaceAll("")).replaceAll("ID");
  }

  /** A message may give any one of several files as its example. */
  static String name(Throwable failure) {
    Matcher code = CODE.matcher(String.valueOf(failure.getMessage()));
    return code.find() ? code.group() : failure.getClass().getSimpleName();
  }

  @Override
  public String toString() {
    return normalise(String.join("\n", lines));
  }
}
