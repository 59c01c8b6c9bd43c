package dev.lakerail.benchmark;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;

/** One emulated catalog, the tables that are planted in it, and sessions on it. */
final class Site {
  private static final Duration OUTLASTS_THE_CLOCK = Duration.ofDays(60);
  private static final int COPIES_AT_ONCE = 100;
  private static final Template SMALL = new Template(Shape.SMALL);

  private final Admin admin;
  private final Sessions sessions;
  private final JsonNode description;
  private final String warehouse;
  private final List<String> registrations = new ArrayList<>();

  Site(Admin admin, Sessions sessions, JsonNode description) {
    this.admin = admin;
    this.sessions = sessions;
    this.description = description;
    this.warehouse = "warehouse=" + description.path("warehouse").asText();
    // Clients can't know of the time that the clock skips, and would not renew their tokens.
    admin.post("token-life?seconds=" + OUTLASTS_THE_CLOCK.toSeconds() + "&" + warehouse, "");
  }

  String bucket() {
    return description.path("default-location").asText();
  }

  String prefix() {
    return description.path("prefix").asText();
  }

  /** Stock Iceberg's properties, and a lasting token. */
  Map<String, String> clientProperties() {
    return Admin.strings(description.path("client-properties"));
  }

  /** The settings with which a session connects as the emulator's admin, not as the owner. */
  Map<String, String> asAnotherIdentity() {
    return Map.of(
        "gcp.auth.credentials-path",
        description.path("environment").path("GOOGLE_APPLICATION_CREDENTIALS").asText());
  }

  /** Plants the tables {@code n0.STEM0}, {@code n1.STEM1} and so on, and returns their names. */
  List<String> plant(String stem, int count, int namespaces, Shape shape) {
    return plant(stem, count, namespaces, shape == Shape.SMALL ? SMALL : new Template(shape));
  }

  List<String> plant(String stem, int count, int namespaces, Template template) {
    List<String> names =
        IntStream.range(0, count)
            .mapToObj(i -> "n" + i % namespaces + "." + stem + i)
            .collect(Collectors.toList());
    Lists.partition(names, COPIES_AT_ONCE).parallelStream()
        .map(some -> copy(template, some))
        .forEach(this::register);
    return names;
  }

  String plant(String stem, Shape shape) {
    String table = "n0." + stem + 0;
    register(List.of(registration(table, write(table, shape))));
    return table;
  }

  /** Writes a table's files without listing the table, and returns its metadata location. */
  String write(String table, Shape shape) {
    try (Upload upload = new Upload(admin)) {
      return new TableWriter(location(table), upload).write(shape);
    }
  }

  private List<String> copy(Template template, List<String> tables) {
    try (Upload upload = new Upload(admin)) {
      return tables.stream()
          .map(table -> registration(table, template.copyTo(location(table), upload)))
          .collect(Collectors.toList());
    }
  }

  private static String registration(String table, String metadataLocation) {
    return table.replace('.', '\t') + "\t" + metadataLocation;
  }

  /** Makes every object older. */
  void age(Duration by) {
    admin.post("age?seconds=" + by.toSeconds() + "&prefix=" + bucket() + "/", "");
  }

  /** What follows the location in the paths of a table that has 1,000 files at most. */
  List<String> filesOf(String table) {
    String prefix = location(table).substring(bucket().length() + 1);
    JsonNode page =
        admin.list(
            bucket().substring("gs://".length()),
            prefix + "/",
            description.path("client-properties").path("gcs.oauth2.token").asText());
    return page.findValuesAsText("name").stream()
        .map(name -> name.substring(prefix.length()))
        .collect(Collectors.toList());
  }

  List<String> registrations() {
    return registrations;
  }

  synchronized void register(List<String> lines) {
    admin.post("tables?" + warehouse, String.join("\n", lines));
    registrations.addAll(lines);
  }

  String location(String table) {
    return bucket() + "/" + table.replace('.', '/') + "/0123456789abcdef";
  }

  long objectsOf(String table) {
    return admin.countObjects(location(table) + "/");
  }

  void limit(int reads, int catalogRequests) {
    admin.post(
        "quota?reads=" + reads + "&catalog-requests=" + catalogRequests + "&" + warehouse, "");
  }

  /** A session that has not called the service yet. */
  SparkSession newSession(Side side, Map<String, String> settings) {
    Map<String, String> properties = Admin.strings(description.path(side.propertiesField));
    properties.putAll(settings);
    return sessions.open(side, properties);
  }

  /** A session whose catalog has started. */
  SparkSession session(Side side, Map<String, String> settings) {
    SparkSession session = newSession(side, settings);
    Sessions.sql(session, "SHOW NAMESPACES");
    return session;
  }

  SparkSession session(Side side) {
    return session(side, Map.of());
  }

  void close() {
    admin.delete("catalogs?" + warehouse);
  }
}
