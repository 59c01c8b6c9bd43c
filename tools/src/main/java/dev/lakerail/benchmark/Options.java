package dev.lakerail.benchmark;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The command line. */
final class Options {
  private static final String NO_STOCK = "--no-stock";
  private static final Pattern OPTION =
      Pattern.compile("--(?:(runs|shrink)=([1-9]\\d{0,3})|(mode)=(vending|end-user))");

  final Set<Row> rows = EnumSet.noneOf(Row.class);

  /** The options as they were given, for the driver's JVM. */
  final List<String> flags = new ArrayList<>();

  private final Map<String, String> values = new HashMap<>();

  Options(List<String> words) {
    for (String word : words) {
      Matcher option = OPTION.matcher(word);
      if (option.matches()) {
        int name = option.group(1) == null ? 3 : 1;
        values.put(option.group(name), option.group(name + 1));
        flags.add(word);
      } else if (word.equals(NO_STOCK)) {
        flags.add(word);
      } else {
        rows.add(
            Stream.of(Row.values())
                .filter(row -> row.key().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(
                    () ->
                        new IllegalArgumentException(
                            word + " is neither a row nor a valid option.")));
      }
    }
    if (rows.isEmpty()) {
      rows.addAll(List.of(Row.values()));
    }
  }

  static String usage() {
    StringBuilder usage =
        new StringBuilder(
            "Usage: ./benchmark [OPTION]... [ROW]...\n"
                + "Runs the rows that are named, or all. Exits with 1 if a target is missed.\n\n"
                + "  --mode=end-user   the catalogs' credential mode (vending)\n"
                + "  --no-stock        leaves out stock's side and its targets, to compare two"
                + " builds\n"
                + "  --runs=N          timed runs of each side (1 to 7, by the row's cost)\n"
                + "  --shrink=N        divides the large sizes and the warm-ups by N: a quick look,"
                + " not a result\n\n");
    for (Row row : Row.values()) {
      usage.append(String.format("  %-18s%s%n", row.key(), row.title));
    }
    return usage.toString();
  }

  String mode() {
    return values.getOrDefault("mode", "vending");
  }

  boolean measuresStock() {
    return !flags.contains(NO_STOCK);
  }

  List<Side> sides() {
    return measuresStock() ? List.of(Side.values()) : List.of(Side.LAKERAIL);
  }

  int runs(int usual) {
    return number("runs", usual);
  }

  int size(int full) {
    return Math.max(1, full / number("shrink", 1));
  }

  boolean isFullSize() {
    return number("shrink", 1) == 1;
  }

  private int number(String name, int fallback) {
    return Integer.parseInt(values.getOrDefault(name, Integer.toString(fallback)));
  }
}
