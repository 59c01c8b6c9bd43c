package dev.lakerail.emulator;

import java.util.Map;
import java.util.Set;

/** The checks that come before a catalog call: token, billing, quota, region and permission. */
final class CatalogAccess {
  /** The regions that Google's page on regional endpoints and its discovery document list. */
  static final Set<String> REGIONS_WITH_HOST =
      Set.of(
          "asia-south1",
          "asia-south2",
          "europe-west1",
          "europe-west2",
          "europe-west3",
          "europe-west4",
          "europe-west6",
          "europe-west8",
          "europe-west9",
          "europe-west10",
          "me-central2",
          "northamerica-northeast1",
          "northamerica-northeast2",
          "us-central1",
          "us-central2",
          "us-east1",
          "us-east4",
          "us-east5",
          "us-east7",
          "us-south1",
          "us-west1",
          "us-west2",
          "us-west3",
          "us-west4");

  private static final Map<Call, String> PERMISSIONS =
      Map.ofEntries(
          Map.entry(Call.CONFIG, "catalogs.get"),
          Map.entry(Call.LOOKUP, "catalogs.get"),
          Map.entry(Call.LIST_NAMESPACES, "namespaces.list"),
          Map.entry(Call.CREATE_NAMESPACE, "namespaces.create"),
          Map.entry(Call.LOAD_NAMESPACE, "namespaces.get"),
          Map.entry(Call.NAMESPACE_EXISTS, "namespaces.get"),
          Map.entry(Call.UPDATE_NAMESPACE, "namespaces.update"),
          Map.entry(Call.DROP_NAMESPACE, "namespaces.delete"),
          Map.entry(Call.LIST_TABLES, "tables.list"),
          Map.entry(Call.CREATE_TABLE, "tables.create"),
          Map.entry(Call.REGISTER_TABLE, "tables.register"),
          Map.entry(Call.LOAD_TABLE, "tables.get"),
          Map.entry(Call.TABLE_EXISTS, "tables.get"),
          Map.entry(Call.COMMIT_TABLE, "tables.update"),
          Map.entry(Call.DROP_TABLE, "tables.delete"),
          Map.entry(Call.LOAD_CREDENTIALS, "tables.getData"),
          Map.entry(Call.REPORT_METRICS, "tables.get"));

  private CatalogAccess() {}

  static Identity authenticate(Request request, long now) {
    Bearer bearer = request.bearer;
    if (bearer == null || bearer.isVended() || !bearer.isValidAt(now)) {
      String fault =
          request.header("Authorization").isEmpty()
              ? "Request is missing required authentication credential."
              : "Request had invalid authentication credentials.";
      throw ApiError.google(
          401,
          fault
              + " Expected OAuth 2 access token, login cookie or other valid authentication"
              + " credential.");
    }
    // The two scopes are documented; the message is that of Google's APIs in general.
    if (!bearer.isScopedFor("bigquery")) {
      throw ApiError.google(403, "Request had insufficient authentication scopes.")
          .because("ACCESS_TOKEN_SCOPE_INSUFFICIENT", bearer.identity.project());
    }
    return bearer.identity;
  }

  /** The messages are those of Google's APIs in general. */
  static Project billedProject(Emulator emulator, Request request, Identity caller) {
    String named = request.header("x-goog-user-project");
    boolean strict =
        request.catalog != null && request.catalog.behavior().serviceAccountsNeedBillingHeader;
    if (named.isEmpty() && (caller.isUser() || strict)) {
      throw ApiError.google(
              403,
              "The biglake.googleapis.com API requires a quota project, which is not set by"
                  + " default.")
          .because("SERVICE_DISABLED", "764086051850");
    }
    Project project = emulator.findProject(named.isEmpty() ? caller.project() : named);
    if (project == null
        || (!named.isEmpty() && !caller.may("serviceusage.services.use", project.resource()))) {
      throw ApiError.google(
              403,
              String.format(
                  "Caller does not have required permission to use project %s. Grant the caller the"
                      + " roles/serviceusage.serviceUsageConsumer role, or a custom role with the"
                      + " serviceusage.services.use permission.",
                  named))
          .because("USER_PROJECT_DENIED", named);
    }
    if (!project.apiEnabled) {
      throw ApiError.google(
              403,
              "BigLake API has not been used in project "
                  + project.id()
                  + " before or it is disabled.")
          .because("SERVICE_DISABLED", project.id());
    }
    return project;
  }

  /** The 404 is documented; the answer of a secondary to a write is assumed. */
  static void checkRegion(Request request, EmulatedCatalog catalog) {
    if (request.region().isEmpty()
        || (request.is(Call.CONFIG) && catalog.behavior().configPassesInWrongRegion)) {
      return;
    }
    if (!catalog.locations.contains(request.region())) {
      throw Catalogs.missing(catalog.id());
    }
    if (request.call().writes() && !catalog.region().equals(request.region())) {
      throw ApiError.precondition("The replica in " + request.region() + " is read-only.");
    }
  }

  static void authorize(Request request, EmulatedCatalog catalog, Identity caller) {
    String permission = PERMISSIONS.get(request.call());
    if (permission != null && !caller.may("biglake." + permission, resource(request, catalog))) {
      throw ApiError.google(
          403,
          String.format(
              "Permission 'biglake.%s' denied on resource '//biglake.googleapis.com/%s' (or it may"
                  + " not exist).",
              permission, resource(request, catalog)));
    }
  }

  /**
   * Two levels are judged by the first, so that a reader of {@code ns.t} can find its metadata
   * tables.
   */
  static String resource(Request request, EmulatedCatalog catalog) {
    String[] levels = request.namespace().split(NamespaceCalls.LEVEL_SEPARATOR, -1);
    if (levels.length > 1) {
      return catalog.resource(levels[0], levels[1]);
    }
    if (request.namespace().isEmpty()) {
      return catalog.resource();
    }
    return request.table().isEmpty()
        ? catalog.resource(request.namespace())
        : catalog.resource(request.namespace(), request.table());
  }
}
