package dev.lakerail.spark;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.GuardProperties;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/**
 * The limits on a server that runs many users' SQL under one account. They come from the Spark
 * context's configuration, which no session can change. A system property would not do, since the
 * Thrift server's {@code SET system:…} changes those.
 */
public final class SharedGateway {
  static final String KEY = "spark.lakerail.shared-gateway";

  private final SparkConf server;

  public SharedGateway(SparkConf server) {
    this.server = server;
  }

  /** For a statement of Lakerail's own that changes something. */
  public void checkMayChange(String statement) {
    if (isOn()) {
      throw ErrorCode.SHARED_GATEWAY.exception(
          "Cannot run %s here: this server was started with %s=true, so it runs only those of"
              + " Lakerail's statements that change nothing. Nothing was changed. Run it in a Spark"
              + " job of your own, or ask the server's admin.",
          statement, KEY);
    }
  }

  /**
   * Refuses a session whose guard settings are not the server's. To ignore them would be unsafe: a
   * user who has set a grace expects that a PURGE can be undone.
   */
  void checkSettings(String catalog, Map<String, String> session) {
    if (!isOn()) {
      return;
    }
    String catalogKey = "spark.sql.catalog." + catalog;
    if (!server.contains(catalogKey)) {
      throw ErrorCode.SHARED_GATEWAY.exception(
          "This server was started with %s=true and without catalog %s, so it has no guard settings"
              + " for that catalog. Nothing was changed. Use one of the server's own catalogs.",
          KEY, catalog);
    }
    Map<String, String> all =
        Stream.of(server.getAll()).collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
    Map<String, String> wanted = GuardProperties.withDefaults(session);
    GuardProperties.withDefaults(PropertyUtil.propertiesWithPrefix(all, catalogKey + "."))
        .forEach(
            (key, value) -> {
              if (!value.equals(wanted.get(key))) {
                throw ErrorCode.SHARED_GATEWAY.exception(
                    "This session has changed %s, but the server was started with %s=true and keeps"
                        + " its own value, '%s'. Nothing was changed. Run RESET `%s.%s`.",
                    key, KEY, value, catalogKey, key);
              }
            });
  }

  /** A mistyped value must not leave the server open. */
  private boolean isOn() {
    String value = server.get(KEY, "false").strip();
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw ErrorCode.INVALID_SETTING.failure(
          "Invalid value '" + value + "' for " + KEY + ".",
          "Set it to true or false, and start the server again.");
    }
    return Boolean.parseBoolean(value);
  }
}
