package dev.lakerail.benchmark;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** The README's chart: a pair of bars for each row, scaled to the slower of the two. */
final class Chart {
  private static final Set<Row> ROWS =
      EnumSet.of(Row.PURGE_5, Row.PURGE_10K, Row.PURGE_100K, Row.VACUUM);
  private static final int WIDTH = 720;
  private static final int LEFT = 90;
  private static final int LONGEST_BAR = 540;
  private static final int TOP = 64;
  private static final int ROW_HEIGHT = 78;
  private static final int BAR_HEIGHT = 22;

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static boolean canShow(List<Result> results) {
    return shown(results).size() == ROWS.size();
  }

  static String draw(List<Result> results) {
    Chart chart = new Chart();
    chart.add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %1$d %2$d' width='%1$d' role='img'"
            + " font-family='sans-serif' font-size='13' fill='#1f2328'>",
        WIDTH, TOP + ROW_HEIGHT * ROWS.size() + BAR_HEIGHT + 4);
    chart.add("<title>Lakerail's time beside stock Iceberg's</title>");
    chart.add("<rect width='100%%' height='100%%' rx='6' fill='#fff'/>");
    chart.add(
        "<text x='16' y='26' font-size='16' font-weight='bold'>Lakerail, with its checks, beside"
            + " stock Iceberg %s</text>",
        Processes.ICEBERG);
    chart.add(
        "<text x='16' y='46' fill='#59636e'>Median time on the emulator, at %d ms a storage call"
            + " and %d ms a catalog call. Each pair has its own scale.</text>",
        Admin.STORAGE_MILLIS, Admin.CATALOG_MILLIS);
    int y = TOP;
    for (Result result : shown(results)) {
      chart.pair(result, y);
      y += ROW_HEIGHT;
    }
    chart.add("</svg>");
    return chart.svg.toString();
  }

  private static List<Result> shown(List<Result> results) {
    return results.stream()
        .filter(result -> ROWS.contains(result.row) && result.lakerailSeconds > 0)
        .collect(Collectors.toList());
  }

  /** The row that has a third bar must come last. */
  private void pair(Result result, int y) {
    double slower = Math.max(result.stockSeconds, result.lakerailSeconds);
    double speedUp = result.stockSeconds / result.lakerailSeconds;
    boolean hasPeer = result.javaApiSeconds > 0;
    add(
        "<text x='16' y='%d' font-weight='bold'>%s: %s</text>",
        y + 14,
        result.row.title,
        hasPeer
            ? String.format(
                Locale.ROOT,
                "%.1f times as fast as the Java API, %.0f as the procedures",
                result.javaApiSeconds / result.lakerailSeconds,
                speedUp)
            : String.format(Locale.ROOT, "%.1f times as fast", speedUp));
    bar("stock", result.stockSeconds, slower, y + BAR_HEIGHT, "#afb8c1");
    if (hasPeer) {
      bar("Java API", result.javaApiSeconds, slower, y + 2 * BAR_HEIGHT, "#6e7781");
    }
    bar("Lakerail", result.lakerailSeconds, slower, y + (hasPeer ? 3 : 2) * BAR_HEIGHT, "#0969da");
  }

  private void bar(String label, double seconds, double fullScale, int y, String colour) {
    double length = LONGEST_BAR * seconds / fullScale;
    add("<text x='16' y='%d'>%s</text>", y + 14, label);
    add("<rect x='%d' y='%d' width='%.1f' height='18' fill='%s'/>", LEFT, y, length, colour);
    add("<text x='%.1f' y='%d'>%.2f s</text>", LEFT + length + 6, y + 14, seconds);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
