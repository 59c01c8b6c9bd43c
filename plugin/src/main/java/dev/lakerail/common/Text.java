package dev.lakerail.common;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Numbers, times and failures as messages word them. */
public final class Text {
  private Text() {}

  public static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  public static String count(long value, String noun) {
    return number(value) + " " + noun + (value == 1 ? "" : "s");
  }

  public static String duration(Duration duration) {
    return duration.toMinutes() < 2 ? duration.toSeconds() + " s" : duration.toMinutes() + " min";
  }

  /** The first few items, and how many more there are. */
  public static String some(Collection<String> items) {
    String first = items.stream().limit(3).collect(Collectors.joining("; "));
    return items.size() > 3 ? first + "; and " + number(items.size() - 3L) + " more" : first;
  }

  /** A count, and the first few paths. */
  public static String files(Collection<String> paths) {
    return count(paths.size(), "file") + " (" + some(paths) + ")";
  }

  /** The value of a {@code note} column. */
  public static @Nullable String sentences(List<String> sentences) {
    return sentences.isEmpty() ? null : String.join(" ", sentences);
  }

  /** A failure as a clause. */
  public static String clause(Exception failure) {
    String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    return message.replaceAll("\\s+", " ").replaceAll("[. ]$", "");
  }
}
