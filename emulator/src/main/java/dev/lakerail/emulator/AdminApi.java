package dev.lakerail.emulator;

import com.fasterxml.jackson.databind.node.ArrayNode;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The routes through which another process steers the emulator; docs/emulator.md lists them. */
final class AdminApi {
  private final Emulator emulator;

  AdminApi(Emulator emulator) {
    this.emulator = emulator;
  }

  Reply serve(Request request) {
    switch (request.method() + " " + request.path()) {
      case "POST /admin/catalogs":
        return describe(CatalogOptions.create(emulator, request::query));
      case "GET /admin/counts":
        return counts();
      case "GET /admin/requests":
        return requests(request.query("call"));
      case "GET /admin/objects":
        return Reply.ok(Map.of("count", emulator.storage().count(request.query("prefix"))));
      case "GET /admin/soft-deleted":
        return Reply.ok(
            Map.of("count", emulator.storage().softDeleted(request.query("prefix")).size()));
      case "GET /admin/throttled":
        return throttled(request.query("bucket"));
      default:
        change(request);
        return Reply.ok(Map.of());
    }
  }

  private void change(Request request) {
    switch (request.method() + " " + request.path()) {
      case "DELETE /admin/catalogs":
        catalog(request).close();
        break;
      case "DELETE /admin/counts":
        emulator.requests().clear();
        break;
      case "POST /admin/requests":
        emulator.requests().keep((int) number(request, "keep", 0));
        break;
      case "POST /admin/latency":
        setLatency(request);
        break;
      case "POST /admin/quota":
        catalog(request)
            .project()
            .readsPerMinute((int) number(request, "reads", 0))
            .catalogRequestsPerMinute((int) number(request, "catalog-requests", 0));
        break;
      case "POST /admin/clock":
        emulator.clock().speed(number(request, "speed", 1));
        double seconds =
            number(request, "advance-seconds", 0) - number(request, "rewind-seconds", 0);
        emulator.clock().advance(Duration.ofSeconds((long) seconds));
        break;
      case "POST /admin/token-life":
        Duration life = Duration.ofSeconds((long) number(request, "seconds", 3600));
        catalog(request).behavior().vendedTokenLife(life);
        catalog(request).owner().tokenLife(life);
        emulator.admin().tokenLife(life);
        break;
      case "POST /admin/objects":
        putObjects(request);
        break;
      case "DELETE /admin/objects":
        emulator.storage().erase(request.query("prefix"));
        break;
      case "DELETE /admin/soft-deleted":
        emulator.storage().expireSoftDeleted(request.query("prefix"));
        break;
      case "POST /admin/bucket":
        BucketOptions.apply(
            emulator.storage().settings(bucketPath(request.query("bucket"))), request::query);
        break;
      case "POST /admin/age":
        emulator
            .storage()
            .age(request.query("prefix"), Duration.ofSeconds((long) number(request, "seconds", 0)));
        break;
      case "POST /admin/tables":
        registerTables(request);
        break;
      default:
        throw ApiError.google(404, "No admin route " + request.method() + " " + request.path());
    }
  }

  private Reply describe(EmulatedCatalog catalog) {
    return Reply.ok(
        Map.of(
            "warehouse",
            catalog.warehouse(),
            "default-location",
            catalog.defaultLocation(),
            "prefix",
            catalog.prefix(),
            "properties",
            catalog.properties(),
            "stock-properties",
            catalog.stockProperties(),
            "client-properties",
            catalog.clientProperties(),
            "environment",
            emulator.environment()));
  }

  private Reply counts() {
    RequestLog log = emulator.requests();
    return Reply.ok(
        Map.of(
            "catalog",
            log.count(Service.CATALOG),
            "storage",
            log.count(Service.STORAGE),
            "oauth",
            log.count(Service.OAUTH),
            "batch-parts",
            log.batchParts(),
            "calls",
            log.counts(),
            "statuses",
            log.statuses()));
  }

  private Reply throttled(String bucket) {
    ObjectStore storage = emulator.storage();
    String path = bucketPath(bucket);
    return Reply.ok(
        Map.of("writes", storage.throttledWrites(path), "reads", storage.throttledReads(path)));
  }

  private static String bucketPath(String bucket) {
    return bucket.startsWith("gs://") ? bucket : "gs://" + bucket;
  }

  private Reply requests(String call) {
    ArrayNode requests = Wire.JSON.createArrayNode();
    for (Request logged :
        emulator
            .requests()
            .matching(each -> call.isEmpty() || each.call().name().equalsIgnoreCase(call))) {
      requests
          .addObject()
          .put("call", logged.call().name())
          .put("host", logged.host().name())
          .put("identity", logged.identity())
          .put("namespace", logged.namespace())
          .put("table", logged.table())
          .put("object", logged.object())
          .put("status", logged.status());
    }
    return Reply.ok(requests);
  }

  private void setLatency(Request request) {
    emulator
        .latency()
        .clear()
        .set(Service.STORAGE, Duration.ofMillis((long) number(request, "storage", 0)));
    if (request.query("catalog").equals("live")) {
      emulator.latency().live();
    } else {
      emulator
          .latency()
          .set(Service.CATALOG, Duration.ofMillis((long) number(request, "catalog", 0)));
    }
  }

  private void putObjects(Request request) {
    byte[] filler = new byte[(int) number(request, "size", 0)];
    lines(request)
        .forEach(
            fields ->
                emulator
                    .storage()
                    .put(
                        fields[0],
                        fields.length > 1 ? Base64.getDecoder().decode(fields[1]) : filler));
  }

  private void registerTables(Request request) {
    EmulatedCatalog catalog = catalog(request);
    lines(request)
        .forEach(
            fields -> {
              if (fields.length != 3) {
                throw new IllegalArgumentException(
                    "Expected a namespace, a table and a metadata location, but got "
                        + List.of(fields));
              }
              catalog.createNamespace(fields[0]);
              catalog.register(fields[0], fields[1], fields[2]);
            });
  }

  private EmulatedCatalog catalog(Request request) {
    EmulatedCatalog catalog = emulator.catalogs().byWarehouse(request.query("warehouse"));
    if (catalog == null) {
      throw Catalogs.unknownWarehouse(request.query("warehouse"));
    }
    return catalog;
  }

  private static Stream<String[]> lines(Request request) {
    return request.body().lines().filter(line -> !line.isEmpty()).map(line -> line.split("\t", -1));
  }

  private static double number(Request request, String name, double fallback) {
    String text = request.query(name);
    if (!text.matches("(\\d+(\\.\\d+)?)?")) {
      throw new IllegalArgumentException(
          "Invalid " + name + " '" + text + "': expected a number, 0 or more.");
    }
    return text.isEmpty() ? fallback : Double.parseDouble(text);
  }
}
