package dev.lakerail.config;

import dev.lakerail.common.ErrorCode;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One catalog property: its key, type, default and entry in the settings reference. */
public final class Setting<T> {
  private final String key;
  private final String expected;
  private final Function<String, T> parser;
  private final @Nullable String defaultText;
  private final String doc;

  private Setting(
      String key,
      String expected,
      Function<String, T> parser,
      @Nullable String defaultText,
      String doc) {
    this.key = key;
    this.expected = expected;
    this.parser = parser;
    this.defaultText = defaultText;
    this.doc = doc;
  }

  /**
   * Declares a setting.
   *
   * @param expected what a value must be, as it reads after "Set it to"
   * @param parser throws {@link IllegalArgumentException} for a value that it doesn't take
   */
  public static <T> Setting<T> of(String key, String expected, Function<String, T> parser) {
    return new Setting<>(key, expected, parser, null, "");
  }

  public static Setting<Integer> positiveInt(String key) {
    return of(key, "a whole number above 0", text -> between(1, Integer.MAX_VALUE, text));
  }

  static Setting<Integer> intBetween(String key, int least, int most) {
    return of(
        key, "a whole number from " + least + " to " + most, text -> between(least, most, text));
  }

  static int between(int least, int most, String text) {
    int value = Integer.parseInt(text);
    if (value < least || value > most) {
      throw new IllegalArgumentException("out of range");
    }
    return value;
  }

  public static <E extends Enum<E>> Setting<E> choice(String key, Class<E> type) {
    String choices =
        Arrays.stream(type.getEnumConstants())
            .map(constant -> constant.name().toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(", ", "one of ", ""));
    return of(key, choices, text -> Enum.valueOf(type, text.toUpperCase(Locale.ROOT)));
  }

  public Setting<T> defaultValue(String text) {
    return new Setting<>(key, expected, parser, text, doc);
  }

  public Setting<T> doc(String markdown) {
    return new Setting<>(key, expected, parser, defaultText, markdown);
  }

  public String doc() {
    return doc;
  }

  public String key() {
    return key;
  }

  /** What a value must be. */
  public String expected() {
    return expected;
  }

  public Optional<String> defaultText() {
    return Optional.ofNullable(defaultText);
  }

  /** The value given, or else the default, if there is one. */
  public Optional<T> find(Map<String, String> properties) {
    return Optional.ofNullable(properties.getOrDefault(key, defaultText)).map(this::parse);
  }

  /** The value of a setting that has a default. */
  public T value(Map<String, String> properties) {
    return find(properties).orElseThrow();
  }

  private T parse(String text) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.INVALID_SETTING.exception(
          e,
          "Invalid value '%s' for %s.%sSet it to %s.",
          Secrets.shown(key, text),
          key,
          ErrorCode.FIX,
          expected);
    }
  }
}
