package dev.lakerail.spark;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.GuardProperties;
import dev.lakerail.config.GuardSettings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.iceberg.util.PropertyUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A started catalog's cleaned properties, with the guards' settings as its session has them now.
 * Every other property keeps the value that it had at the start.
 *
 * <p>It applies what has changed in the session since then, so the options of a catalog that was
 * initialized from Java stay. A cloned session, such as a stream's, starts a catalog of its own.
 */
final class LiveSettings implements Supplier<Map<String, String>> {
  private static final Logger LOG = LoggerFactory.getLogger(LiveSettings.class);
  private static final String CATALOGS = "spark.sql.catalog.";

  private final String catalog;
  private final String prefix;
  private final Map<String, String> started;
  private final Supplier<Map<String, String>> sessionConf;
  private final Map<String, String> confAtStart;
  private final SharedGateway gateway;
  private final Set<String> warnedKeys = new HashSet<>();
  private Map<String, String> lastTyped = Map.of();
  private Map<String, String> lastCleaned = Map.of();

  /**
   * Follows a session from now on.
   *
   * @param started the properties that the catalog started with, as they were typed
   * @param sessionConf gives all of the session's configuration
   */
  LiveSettings(
      String catalog,
      Map<String, String> started,
      Supplier<Map<String, String>> sessionConf,
      SharedGateway gateway) {
    this.catalog = catalog;
    this.prefix = CATALOGS + catalog + ".";
    this.started = Map.copyOf(started);
    this.sessionConf = sessionConf;
    this.confAtStart = Map.copyOf(sessionConf.get());
    this.gateway = gateway;
  }

  /** Throws for a bad value or a misspelt key, as the catalog's start would. */
  @Override
  public synchronized Map<String, String> get() {
    Map<String, String> conf = sessionConf.get();
    checkLetterCase(conf);
    Map<String, String> typed = applyChanges(conf);
    if (!typed.equals(lastTyped)) {
      Map<String, String> cleaned =
          CatalogSettings.parse(catalog, typed, GuardSettings.ALL).properties();
      gateway.checkSettings(catalog, cleaned);
      lastCleaned = cleaned;
      lastTyped = typed;
    }
    return lastCleaned;
  }

  /** For statements that use no guard, and that a bad guard setting must not stop. */
  synchronized void warnOfIgnoredChanges() {
    applyChanges(sessionConf.get());
  }

  private Map<String, String> applyChanges(Map<String, String> conf) {
    Map<String, String> before = PropertyUtil.propertiesWithPrefix(confAtStart, prefix);
    Map<String, String> now = PropertyUtil.propertiesWithPrefix(conf, prefix);
    // A bare RESET removes a catalog that was set up in the session, but Spark goes on using it.
    // That must not lift its protection.
    boolean catalogWasReset =
        confAtStart.containsKey(CATALOGS + catalog) && !conf.containsKey(CATALOGS + catalog);
    Set<String> keys = new TreeSet<>(now.keySet());
    if (!catalogWasReset) {
      keys.addAll(before.keySet());
    }
    Map<String, String> typed = new HashMap<>(started);
    for (String key : keys) {
      String value = now.get(key);
      if (Objects.equals(value, before.get(key))) {
        continue;
      }
      if (!GuardProperties.includes(key)) {
        warnOnce(key);
      } else if (value != null) {
        typed.put(key, value);
      } else {
        typed.remove(key, before.get(key));
      }
    }
    return typed;
  }

  private void warnOnce(String key) {
    if (warnedKeys.add(key)) {
      LOG.warn(
          "The change to {}{} has no effect, because catalog {} has started and only its guard"
              + " settings can still change. Set it before the catalog's first use in a session.",
          prefix,
          key,
          catalog);
    }
  }

  /**
   * Spark takes {@code SET spark.sql.catalog.LAKE.…} without a word, and gives it to no catalog.
   */
  private void checkLetterCase(Map<String, String> conf) {
    for (String key : conf.keySet()) {
      if (key.regionMatches(true, 0, prefix, 0, prefix.length()) && !key.startsWith(prefix)) {
        String property = key.substring(prefix.length());
        boolean isAnotherCatalogs = conf.containsKey(key.substring(0, prefix.length() - 1));
        if (!isAnotherCatalogs && GuardProperties.includes(property)) {
          throw ErrorCode.MISSPELT_SETTING.failure(
              key + " does not reach catalog " + catalog + ", because the letter case differs.",
              "Remove it with RESET, and set " + prefix + property + ".");
        }
      }
    }
  }
}
