package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds what a request to a catalog host asks for. */
final class CatalogRoutes {
  private static final String CATALOG = "(projects/[^/]+/catalogs/[^/]+)";
  private static final String INSIDE = "(?:/namespaces/([^/]+)(?:/tables/([^/]+))?)?";
  private static final Pattern REGION = Pattern.compile("/([^/]+)(/(?:iceberg|v1)/.*)");
  private static final Pattern BASE = Pattern.compile("/iceberg/v1(?:beta)?/restcatalog(/.*)");
  private static final Pattern LOOKUP = Pattern.compile("/extensions/" + CATALOG);
  private static final Pattern IAM =
      Pattern.compile("/v1/" + CATALOG + INSIDE + ":testIamPermissions");
  private static final Pattern ICEBERG = Pattern.compile("/v1/" + CATALOG + INSIDE + "(/[a-z]+)?");
  private static final String NAMESPACES = "/v1/{prefix}/namespaces";
  private static final String NAMESPACE = NAMESPACES + "/{namespace}";
  private static final String TABLE = NAMESPACE + "/tables/{table}";

  /** The 15 endpoints that the live service lists. */
  static final Map<String, Call> ENDPOINTS =
      Map.ofEntries(
          Map.entry("GET " + NAMESPACES, Call.LIST_NAMESPACES),
          Map.entry("POST " + NAMESPACES, Call.CREATE_NAMESPACE),
          Map.entry("GET " + NAMESPACE, Call.LOAD_NAMESPACE),
          Map.entry("HEAD " + NAMESPACE, Call.NAMESPACE_EXISTS),
          Map.entry("DELETE " + NAMESPACE, Call.DROP_NAMESPACE),
          Map.entry("POST " + NAMESPACE + "/properties", Call.UPDATE_NAMESPACE),
          Map.entry("POST " + NAMESPACE + "/register", Call.REGISTER_TABLE),
          Map.entry("GET " + NAMESPACE + "/tables", Call.LIST_TABLES),
          Map.entry("POST " + NAMESPACE + "/tables", Call.CREATE_TABLE),
          Map.entry("GET " + TABLE, Call.LOAD_TABLE),
          Map.entry("HEAD " + TABLE, Call.TABLE_EXISTS),
          Map.entry("POST " + TABLE, Call.COMMIT_TABLE),
          Map.entry("DELETE " + TABLE, Call.DROP_TABLE),
          Map.entry("GET " + TABLE + "/credentials", Call.LOAD_CREDENTIALS),
          Map.entry("POST " + TABLE + "/metrics", Call.REPORT_METRICS));

  private CatalogRoutes() {}

  static void route(Request request, Catalogs catalogs) {
    String path = request.path();
    Matcher region = REGION.matcher(path);
    if (request.host() == Host.REGIONAL && !path.startsWith("/iceberg/") && region.matches()) {
      request.region = region.group(1);
      path = region.group(2);
    }
    Matcher base = BASE.matcher(path);
    if (base.matches()) {
      routeUnderBase(request, base.group(1), catalogs);
      return;
    }
    Matcher iam = IAM.matcher(path);
    if (iam.matches() && request.method().equals("POST")) {
      request.call = Call.TEST_PERMISSIONS;
      readNames(request, iam, catalogs);
    }
  }

  /** The {@code projects/P/catalogs/C} of a path that was routed. */
  static String catalogName(Request request) {
    String[] segments =
        request.path().substring(request.path().indexOf("/projects/") + 1).split("/", -1);
    return Wire.decodePath(String.join("/", Arrays.copyOf(segments, 4)))
        .replace(":testIamPermissions", "");
  }

  private static void routeUnderBase(Request request, String path, Catalogs catalogs) {
    boolean get = request.method().equals("GET");
    Matcher lookup = LOOKUP.matcher(path);
    Matcher iceberg = ICEBERG.matcher(path);
    if (get && path.equals("/v1/config")) {
      request.call = Call.CONFIG;
      request.catalog = catalogs.byWarehouse(request.query("warehouse"));
    } else if (get && lookup.matches()) {
      request.call = Call.LOOKUP;
      request.catalog = catalogs.byResource(Wire.decodePath(lookup.group(1)));
    } else if (iceberg.matches()) {
      readNames(request, iceberg, catalogs);
      String parent =
          iceberg.group(3) != null ? TABLE : iceberg.group(2) != null ? NAMESPACE : "/v1/{prefix}";
      request.call =
          ENDPOINTS.getOrDefault(
              request.method() + " " + parent + Objects.toString(iceberg.group(4), ""),
              Call.UNROUTED);
      if (request.is(Call.CREATE_TABLE) || request.is(Call.REGISTER_TABLE)) {
        request.table = Wire.tree(request.body).path("name").asText();
      } else if (request.is(Call.CREATE_NAMESPACE)) {
        List<String> levels = new ArrayList<>();
        Wire.tree(request.body).path("namespace").forEach(level -> levels.add(level.asText()));
        request.namespace = String.join(NamespaceCalls.LEVEL_SEPARATOR, levels);
      }
    }
  }

  /** Iceberg's client encodes names as form fields, a space as a plus sign. */
  private static void readNames(Request request, Matcher path, Catalogs catalogs) {
    request.catalog = catalogs.byResource(Wire.decodePath(path.group(1)));
    request.namespace = URLDecoder.decode(Objects.toString(path.group(2), ""), UTF_8);
    request.table = URLDecoder.decode(Objects.toString(path.group(3), ""), UTF_8);
  }
}
