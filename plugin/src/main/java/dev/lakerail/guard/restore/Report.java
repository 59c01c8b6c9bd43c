package dev.lakerail.guard.restore;

import dev.lakerail.common.Text;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Words that the notes and errors of all recoveries share. */
public final class Report {
  private Report() {}

  /** A count, and the first few paths. */
  public static String files(Collection<String> paths) {
    return Text.count(paths.size(), "file") + " (" + Text.some(paths) + ")";
  }

  public static @Nullable String join(List<String> sentences) {
    return sentences.isEmpty() ? null : String.join(" ", sentences);
  }
}
