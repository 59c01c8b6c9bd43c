package dev.lakerail.config;

import dev.lakerail.common.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.util.EnvironmentUtil;

/** Turns properties as people type them into the form that Iceberg and Lakerail read. */
final class PropertyCleaner {
  // These belong to tables and to Hadoop, where case, spaces and quotes may be meant.
  private static final Pattern VERBATIM =
      Pattern.compile("((table|view)-(default|override)|hadoop)\\..*");
  private static final Pattern LOWER_CASE_KEY =
      Pattern.compile(
          "(lakerail|rest|gcp|gcs)[.-].*|type|catalog-impl|uri|warehouse|io-impl|token|credential|oauth2-server-uri");
  private static final List<String> KNOWN_HEADERS =
      List.of(
          StockKeys.AUTHORIZATION_HEADER, StockKeys.BILLING_HEADER, StockKeys.DELEGATION_HEADER);
  // Beside ASCII's: the no-break space and the curly quotes of text copied from a page.
  private static final Pattern PADDING = Pattern.compile("^[\\s\\h]+|[\\s\\h]+$");
  private static final Pattern QUOTED =
      Pattern.compile("\"(.*)\"|'(.*)'|\u201c(.*)\u201d|\u2018(.*)\u2019", Pattern.DOTALL);

  private PropertyCleaner() {}

  static Map<String, String> clean(Map<String, String> raw) {
    Map<String, String> cleaned = new TreeMap<>();
    Map<String, String> spellings = new HashMap<>();
    new TreeMap<>(raw)
        .forEach(
            (rawKey, rawValue) -> {
              String key = key(rawKey);
              String value = VERBATIM.matcher(key).matches() ? rawValue : unquoted(rawValue);
              String earlier = cleaned.put(key, value);
              if (earlier != null && !earlier.equals(value)) {
                throw ErrorCode.CONFLICTING_SETTINGS.failure(
                    spellings.get(key)
                        + " and "
                        + rawKey
                        + " are one property, with two different values.",
                    "Remove one of them.");
              }
              spellings.put(key, rawKey);
            });
    // Iceberg reads a value of env:NAME from the environment; the checks must see the same.
    Map<String, String> resolved = new TreeMap<>(EnvironmentUtil.resolveAll(cleaned));
    resolved.replaceAll((key, value) -> value.equals(cleaned.get(key)) ? value : unquoted(value));
    return resolved;
  }

  private static String key(String rawKey) {
    String key = unquoted(rawKey);
    String lowerCase = key.toLowerCase(Locale.ROOT);
    if (lowerCase.startsWith(StockKeys.HEADER_PREFIX)) {
      return KNOWN_HEADERS.stream()
          .filter(key::equalsIgnoreCase)
          .findFirst()
          .orElse(StockKeys.HEADER_PREFIX + key.substring(StockKeys.HEADER_PREFIX.length()));
    }
    String mapPrefix = ConnectSettings.NAMESPACE_MAP_PREFIX;
    if (lowerCase.startsWith(mapPrefix)) {
      return mapPrefix + key.substring(mapPrefix.length());
    }
    return LOWER_CASE_KEY.matcher(lowerCase).matches() ? lowerCase : key;
  }

  static String unquoted(String text) {
    String stripped = PADDING.matcher(text).replaceAll("");
    Matcher quoted = QUOTED.matcher(stripped);
    return quoted.matches()
        ? PADDING.matcher(stripped.substring(1, stripped.length() - 1)).replaceAll("")
        : stripped;
  }
}
