package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URLEncoder;
import java.time.Duration;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.LocationUtil;

/** The delegation header of one table request, and the storage token that it is given. */
final class Vending {
  static final String HEADER = "X-Iceberg-Access-Delegation";
  static final String VENDED_CREDENTIALS = "vended-credentials";

  private final Emulator emulator;
  private final Request request;
  private final EmulatedCatalog catalog;
  private final Identity caller;
  private final Behavior behavior;

  Vending(Emulator emulator, Request request, EmulatedCatalog catalog, Identity caller) {
    this.emulator = emulator;
    this.request = request;
    this.catalog = catalog;
    this.caller = caller;
    this.behavior = catalog.behavior();
  }

  /** All three refusals were seen live. */
  void checkHeader() {
    boolean asked = request.header(HEADER).contains(VENDED_CREDENTIALS);
    if (catalog.vending && !asked) {
      throw ApiError.google(
          400,
          HEADER
              + " header must be present and contain `vended-credentials` when credential mode is"
              + " CREDENTIAL_MODE_VENDED_CREDENTIALS.");
    }
    if (!catalog.vending && request.is(Call.LOAD_CREDENTIALS)) {
      throw ApiError.precondition("Precondition check failed.");
    }
    if (!catalog.vending && asked && behavior.refusesUnwantedDelegation) {
      throw ApiError.google(
          400,
          HEADER
              + " header must not contain `vended-credentials` when credential mode is"
              + " CREDENTIAL_MODE_END_USER.");
    }
  }

  Reply credentials(CatalogState.Entry table) {
    ObjectNode json = Wire.object();
    addCredential(json, table.location, token(table.location, table.id));
    return Reply.ok(json);
  }

  /** Assumed: a caller who may read only metadata loads the table, and gets no token. */
  void addTo(ObjectNode table, TableMetadata metadata) {
    if (!catalog.vending || !may("biglake.tables.getData")) {
      return;
    }
    String location = LocationUtil.stripTrailingSlash(metadata.location());
    ObjectNode token =
        token(
            location,
            metadata.metadataFileLocation() == null ? "" : String.valueOf(metadata.uuid()));
    ObjectNode config = table.putObject("config");
    if (behavior.tokenPlacement != Behavior.TokenPlacement.STORAGE_CREDENTIALS) {
      config.setAll(token);
    }
    if (behavior.tokenPlacement != Behavior.TokenPlacement.CONFIG) {
      addCredential(table, location, token);
    }
    if (behavior.namesRefreshEndpoint) {
      config.put(
          "gcs.oauth2.refresh-credentials-endpoint",
          String.format(
              "v1/%s/namespaces/%s/tables/%s/credentials",
              catalog.prefix(),
              URLEncoder.encode(request.namespace(), UTF_8),
              URLEncoder.encode(request.table(), UTF_8)));
    }
  }

  private static void addCredential(ObjectNode json, String location, ObjectNode token) {
    json.putArray("storage-credentials").addObject().put("prefix", location).set("config", token);
  }

  private ObjectNode token(String location, String tableId) {
    Duration life = behavior.vendedTokenLife;
    Bearer bearer = new Bearer(caller, emulator.clock().millis() + life.toMillis());
    bearer.location = location;
    bearer.writable = may("biglake.tables.updateData");
    bearer.catalog = catalog.resource();
    bearer.tableId = tableId;
    String expiry =
        Long.toString(System.currentTimeMillis() + emulator.clock().inRealTime(life).toMillis());
    ObjectNode config =
        Wire.object()
            .put("gcs.oauth2.token", emulator.tokens().issue(bearer))
            .put("expiration-time", expiry);
    switch (behavior.expiryKey) {
      case UNDERSCORES:
        return config.put("gcs.oauth2.token_expires_at", expiry);
      case HYPHENS:
        return config.put("gcs.oauth2.token-expires-at", expiry);
      default:
        return config;
    }
  }

  private boolean may(String permission) {
    return caller.may(permission, catalog.resource(request.namespace(), request.table()));
  }
}
