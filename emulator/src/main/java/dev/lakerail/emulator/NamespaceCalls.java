package dev.lakerail.emulator;

import static dev.lakerail.emulator.CatalogState.LOCATION;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.iceberg.util.LocationUtil;

/** Answers one request about namespaces, or for a namespace's list of tables. */
final class NamespaceCalls {
  static final String LEVEL_SEPARATOR = "\u001f";
  private static final String DATASET_REGION = "gcp-region";
  // BigQuery's documented rule.
  private static final Pattern DATASET_NAME = Pattern.compile("[A-Za-z0-9_]{1,1024}");

  private final Request request;
  private final EmulatedCatalog catalog;
  private final Behavior behavior;
  private final CatalogState state;
  private final String name;

  NamespaceCalls(Request request, EmulatedCatalog catalog) {
    this.request = request;
    this.catalog = catalog;
    this.behavior = catalog.behavior();
    this.state = catalog.state();
    this.name = request.namespace();
  }

  /** The 400 was seen. The 404 follows from metadata tables working in stock Spark. */
  static void checkOneLevel(Request request) {
    if (request.namespace().contains(LEVEL_SEPARATOR)) {
      String dotted = request.namespace().replace(LEVEL_SEPARATOR, ".");
      throw request.is(Call.LOAD_TABLE) || request.is(Call.TABLE_EXISTS)
          ? CatalogState.noSuchTable(dotted, request.table())
          : ApiError.google(400, "Nested namespaces are not supported: " + dotted);
    }
  }

  /** An update that loses concurrent ones starts from what was there before its latency. */
  static void noteArrival(Request request) {
    EmulatedCatalog catalog = request.catalog;
    if (catalog != null
        && request.is(Call.UPDATE_NAMESPACE)
        && catalog.behavior().losesConcurrentUpdates) {
      CatalogState.Space space = catalog.state().namespaces.get(request.namespace());
      request.propertiesOnArrival = space == null ? null : space.properties;
    }
  }

  Reply serve() {
    switch (request.call()) {
      case LIST_NAMESPACES:
        boolean childless = !behavior.ignoresParent && !request.query("parent").isEmpty();
        return page(childless ? new TreeMap<>() : state.namespaces, "namespaces", "", List::of);
      case LIST_TABLES:
        return page(
            state.namespace(name).tables,
            "identifiers",
            name + ".",
            table -> Map.of("namespace", List.of(name), "name", table));
      case CREATE_NAMESPACE:
        return create();
      case LOAD_NAMESPACE:
        return describe(state.namespace(name).properties);
      case NAMESPACE_EXISTS:
        state.namespace(name);
        return Reply.empty(204);
      case UPDATE_NAMESPACE:
        return update();
      default:
        return drop();
    }
  }

  /** A page token is the last name given, so a change between pages skips no other. */
  private Reply page(
      NavigableMap<String, ?> all, String field, String qualifier, Function<String, Object> item) {
    int asked =
        request.query("pageSize").isEmpty() ? 0 : Integer.parseInt(request.query("pageSize"));
    int size = asked > 0 ? Math.min(asked, behavior.pageSize) : behavior.pageSize;
    String last = new String(Base64.getUrlDecoder().decode(request.query("pageToken")), UTF_8);
    List<Object> items = new ArrayList<>();
    Map<String, Object> page = new LinkedHashMap<>(Map.of(field, items));
    for (String next : all.tailMap(last, false).keySet()) {
      if (behavior.unreachable.contains(qualifier + next)) {
        page.put(
            "unreachable",
            List.of(catalog.project().resource() + "/locations/" + catalog.region()));
      } else if (items.size() == size) {
        page.put(
            "next-page-token",
            Base64.getUrlEncoder().withoutPadding().encodeToString(last.getBytes(UTF_8)));
        break;
      } else {
        items.add(item.apply(next));
        last = next;
      }
    }
    return Reply.ok(page);
  }

  private Reply create() {
    boolean dataset = catalog.kind == WarehouseKind.BIGQUERY;
    if (!(dataset ? DATASET_NAME : behavior.namespaceNames).matcher(name).matches()) {
      throw ApiError.google(
          400, "Invalid " + (dataset ? "dataset ID" : "namespace name") + ": " + name);
    }
    Map<String, String> asked = Wire.strings(Wire.tree(request.body).path("properties"));
    Map<String, String> properties = new TreeMap<>();
    if (dataset) {
      properties.put(DATASET_REGION, "US");
    } else {
      properties.put(LOCATION, catalog.defaultLocation() + "/" + name);
    }
    // Spark gives every namespace an owner, so a refusal here would leave nothing to test.
    apply(asked, properties, behavior.namespaceProperties == Behavior.NamespaceProperties.KEPT);
    if (!state.createNamespace(name, properties)) {
      throw ApiError.iceberg(409, "AlreadyExistsException", "Namespace already exists: " + name);
    }
    return describe(asked);
  }

  /** Seen live: the reply has {@code added} where Iceberg expects {@code updated}. */
  private Reply update() {
    JsonNode body = Wire.tree(request.body);
    Map<String, String> updates = Wire.strings(body.path("updates"));
    CatalogState.Space space = state.namespace(name);
    if (behavior.namespaceProperties == Behavior.NamespaceProperties.REFUSED) {
      throw ApiError.google(400, "Namespace properties are not supported.");
    }
    if (!behavior.namespaceUpdates.admits(request.time().toEpochMilli())) {
      throw ApiError.google(429, "Exceeded rate limits: too many namespace update operations.");
    }
    List<String> removed = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    space.update(
        properties -> {
          if (request.propertiesOnArrival != null) {
            properties.clear();
            properties.putAll(request.propertiesOnArrival);
          }
          for (JsonNode removal : body.path("removals")) {
            String key = removal.asText();
            if (key.equals(LOCATION) || updates.containsKey(key)) {
              throw ApiError.google(400, "The property " + key + " cannot be removed.");
            }
            (properties.remove(key) == null ? missing : removed).add(key);
          }
          apply(
              updates,
              properties,
              behavior.namespaceProperties == Behavior.NamespaceProperties.KEPT);
        });
    return Reply.ok(Map.of("removed", removed, "added", updates.keySet(), "missing", missing));
  }

  private void apply(
      Map<String, String> updates, Map<String, String> properties, boolean keepsCustom) {
    updates.forEach(
        (key, value) -> {
          if (key.equals(LOCATION)) {
            checkLocation(value);
          } else if (key.length() > behavior.maxPropertyKeyLength
              || value.length() > behavior.maxPropertyValueLength) {
            throw ApiError.google(400, "The namespace property " + key + " is too long.");
          }
          if (keepsCustom || key.equals(LOCATION) || key.equals(DATASET_REGION)) {
            properties.put(key, value);
          }
        });
    if (!properties.containsKey(LOCATION)) {
      throw ApiError.google(400, "The namespace property 'location' is required.");
    }
    if (!updates.isEmpty() && properties.size() - 1 > behavior.maxNamespaceProperties) {
      throw ApiError.google(
          400, "A namespace has " + behavior.maxNamespaceProperties + " properties at most.");
    }
  }

  private void checkLocation(String location) {
    boolean allowed;
    switch (catalog.kind) {
      case BIGLAKE:
        allowed = catalog.holdsPath(location);
        break;
      case BUCKET:
        allowed =
            LocationUtil.stripTrailingSlash(location)
                .equals(catalog.defaultLocation() + "/" + name);
        break;
      default:
        allowed = location.startsWith("gs://");
    }
    if (!allowed) {
      throw ApiError.google(
          400, "Invalid namespace location: " + location + " is not allowed in this catalog.");
    }
  }

  private Reply drop() {
    if (!state.dropNamespace(name)) {
      String message = "Namespace " + name + " is not empty.";
      throw behavior.nonEmptyNamespaceIsConflict
          ? ApiError.iceberg(409, "NamespaceNotEmptyException", message)
          : ApiError.precondition(message);
    }
    return Reply.ok(Map.of());
  }

  private Reply describe(Map<String, String> properties) {
    return Reply.ok(Map.of("namespace", List.of(name), "properties", properties));
  }
}
