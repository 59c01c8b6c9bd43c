package dev.lakerail.config;

import dev.lakerail.common.ErrorCode;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.iceberg.util.PropertyUtil;

/** Reads the {@code lakerail.namespace.map.*} properties. */
public final class NamespaceAliases {
  private static final String PREFIX = ConnectSettings.NAMESPACE_MAP_PREFIX;

  private NamespaceAliases() {}

  /** The service's name for each of Spark's, which match in any letter case, as SQL's names do. */
  public static SortedMap<String, String> from(Map<String, String> properties) {
    SortedMap<String, String> aliases = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Map<String, String> keysByTarget = new HashMap<>();
    new TreeMap<>(PropertyUtil.propertiesWithPrefix(properties, PREFIX))
        .forEach(
            (name, value) -> {
              String key = PREFIX + name;
              String target = oneLevel(key, value);
              if (aliases.put(oneLevel(key, name), target) != null) {
                throw ErrorCode.CONFLICTING_SETTINGS.failure(
                    key + " is set twice, in different letter cases.", "Remove one of them.");
              }
              String otherKey = keysByTarget.put(target, key);
              if (otherKey != null) {
                throw ErrorCode.CONFLICTING_SETTINGS.failure(
                    otherKey
                        + " and "
                        + key
                        + " both stand for the namespace "
                        + target
                        + ", which can have only one name in Spark.",
                    "Remove one of them.");
              }
            });
    return aliases;
  }

  private static String oneLevel(String key, String text) {
    String name = text.replaceFirst("^`(.*)`$", "$1");
    if (!name.matches("[^.\\s\\p{Cntrl}]+")) {
      throw ErrorCode.INVALID_SETTING.failure(
          key + " has '" + text + "' where the name of one namespace belongs.",
          "Write "
              + PREFIX
              + "SPARK_NAME=SERVICE_NAME, with no project, dot or space in either name.");
    }
    return name;
  }
}
