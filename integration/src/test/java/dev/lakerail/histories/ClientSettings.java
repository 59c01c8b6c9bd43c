package dev.lakerail.histories;

import java.util.Map;
import java.util.TreeMap;

/** Chooses the settings of a Lakerail client. */
final class ClientSettings {
  static final String GRACE = "lakerail.purge.grace";
  static final String ABANDONED = "lakerail.vacuum.abandoned";
  static final String PLAIN_DROPS = "lakerail.vacuum.dropped";

  private static final String READS = "lakerail.guard.reads-per-minute";

  private ClientSettings() {}

  static Map<String, String> choose(Theme theme, Dice dice) {
    Map<String, String> settings = new TreeMap<>();
    int choice = dice.below(theme == Theme.TRASH || theme == Theme.SLOW_CLOCK ? 3 : 5);
    if (choice == 0 && theme != Theme.SWAPS) {
      settings.put(GRACE, "1h");
    } else if (choice == 1) {
      settings.put("lakerail.purge.shared", "keep");
    }
    if (theme == Theme.ABANDONED || dice.oneIn(4)) {
      settings.put(ABANDONED, "1d");
    }
    if (theme == Theme.VACUUM && dice.oneIn(2)) {
      settings.put(PLAIN_DROPS, "1h");
    } else if (theme == Theme.LARGE_CATALOG) {
      settings.put(READS, "5");
    } else if (theme == Theme.SPENT_SHARE) {
      settings.put(READS, "36");
    } else if (theme == Theme.STREAMS) {
      settings.put("lakerail.history.max-bytes", "10000");
    }
    return settings;
  }
}
