package dev.lakerail.emulator;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds catalogs by the names that requests use. */
final class Catalogs {
  /** Assumed: the prefix under {@code bq://} has not been published. */
  static final String BIGQUERY_ID = "_bigquery";

  private static final Pattern BIGLAKE = Pattern.compile("bl://projects/([^/]+)/catalogs/([^/]+)");
  private static final Pattern BY_ID = Pattern.compile("(bl|gs)://([^/]+)");
  // Configurations with a trailing slash after bq:// are published as working.
  private static final Pattern BIGQUERY =
      Pattern.compile("bq://projects/([^/]+)(?:/locations/[^/]+)?/?");

  private final Map<String, EmulatedCatalog> byResource = new ConcurrentHashMap<>();

  void add(EmulatedCatalog catalog) {
    if (byResource.putIfAbsent(catalog.resource(), catalog) != null) {
      throw new IllegalArgumentException("The catalog " + catalog.warehouse() + " already exists.");
    }
    byResource.put(catalog.prefix(), catalog);
  }

  /** Returns the buckets that no catalog has any more. */
  List<String> remove(EmulatedCatalog catalog) {
    byResource.remove(catalog.resource(), catalog);
    byResource.remove(catalog.prefix(), catalog);
    List<String> unused = new ArrayList<>(catalog.buckets);
    byResource.values().forEach(other -> unused.removeAll(other.buckets));
    return unused;
  }

  /** Takes {@code projects/P/catalogs/C}, with the project's id or number. */
  @Nullable EmulatedCatalog byResource(String resource) {
    return byResource.get(resource);
  }

  @Nullable EmulatedCatalog byWarehouse(String warehouse) {
    Matcher full = BIGLAKE.matcher(warehouse);
    if (full.matches()) {
      return byResource("projects/" + full.group(1) + "/catalogs/" + full.group(2));
    }
    Matcher bigQuery = BIGQUERY.matcher(warehouse);
    if (bigQuery.matches()) {
      return byResource("projects/" + bigQuery.group(1) + "/catalogs/" + BIGQUERY_ID);
    }
    Matcher byId = BY_ID.matcher(warehouse);
    if (!byId.matches()) {
      return null;
    }
    boolean bucket = byId.group(1).equals("gs");
    return byResource.values().stream()
        .filter(catalog -> catalog.id().equals(byId.group(2)))
        .filter(
            catalog ->
                bucket
                    ? catalog.kind == WarehouseKind.BUCKET
                    : catalog.behavior().acceptsShortWarehouse)
        .findFirst()
        .orElse(null);
  }

  /** The answer to a warehouse that names no catalog. */
  static ApiError unknownWarehouse(String warehouse) {
    boolean wellFormed =
        Stream.of(BIGLAKE, BY_ID, BIGQUERY).anyMatch(form -> form.matcher(warehouse).matches());
    return wellFormed
        ? missing(warehouse.substring(warehouse.lastIndexOf('/') + 1))
        : ApiError.google(400, "Unsupported warehouse name format: " + warehouse);
  }

  static ApiError missing(String catalogId) {
    return ApiError.google(404, "Catalog " + catalogId + " does not exist.");
  }
}
