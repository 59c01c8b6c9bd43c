package dev.lakerail.emulator;

import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Takes a request through routing, the log, latency and faults to its service. */
final class Dispatcher {
  private static final DateTimeFormatter HTTP_DATE =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US)
          .withZone(ZoneOffset.UTC);

  private final Emulator emulator;
  private final List<Fault> faults;
  private final CatalogApi catalogs;
  private final StorageApi storage;
  private final TokenApi tokens;
  private final AdminApi admin;

  Dispatcher(Emulator emulator, List<Fault> faults) {
    this.emulator = emulator;
    this.faults = faults;
    this.catalogs = new CatalogApi(emulator);
    this.storage = new StorageApi(emulator);
    this.tokens = new TokenApi(emulator);
    this.admin = new AdminApi(emulator);
  }

  Reply dispatch(Request request) {
    if (request.host() == Host.STORAGE && request.path().startsWith("/admin/")) {
      return guarded(request, () -> admin.serve(request));
    }
    route(request);
    emulator.requests().arrived(request);
    Reply reply = waitOutLatency(request) ? answer(request) : Reply.CUT;
    emulator.requests().answered(reply.status);
    return reply == Reply.CUT
        ? reply
        : reply.header("Date", HTTP_DATE.format(emulator.clock().now()));
  }

  private void route(Request request) {
    request.bearer = emulator.tokens().bearerOf(request.header("Authorization"));
    if (request.host() != Host.STORAGE) {
      CatalogRoutes.route(request, emulator.catalogs());
      NamespaceCalls.noteArrival(request);
    } else if (request.path().equals(TokenApi.PATH)) {
      tokens.route(request);
    } else {
      StorageRoutes.route(request);
      if (request.is(Call.BATCH)) {
        request.parts = Batch.parts(request);
        request.parts.forEach(part -> routePart(request, part));
      }
    }
  }

  private void routePart(Request batch, Request part) {
    String authorization = part.header("Authorization");
    boolean inherited =
        authorization.isEmpty() || authorization.equals(batch.header("Authorization"));
    part.bearer = inherited ? batch.bearer : emulator.tokens().bearerOf(authorization);
    StorageRoutes.route(part);
  }

  private boolean waitOutLatency(Request request) {
    try {
      TimeUnit.NANOSECONDS.sleep(emulator.latency().of(request.call()).toNanos());
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private Reply answer(Request request) {
    Reply reply = guarded(request, () -> intercept(request, faults.iterator()));
    Duration retryAfter = request.behavior().retryAfter;
    if (reply.status == 429 && !retryAfter.isZero()) {
      reply.header("Retry-After", Long.toString(retryAfter.toSeconds()));
    }
    request.finish(reply.status);
    return reply;
  }

  private Reply intercept(Request request, Iterator<Fault> remaining) {
    return remaining.hasNext()
        ? remaining.next().intercept(request, () -> intercept(request, remaining))
        : guarded(request, () -> serve(request));
  }

  private Reply serve(Request request) {
    switch (request.service()) {
      case CATALOG:
        return catalogs.serve(request);
      case OAUTH:
        return tokens.serve(request);
      default:
        return request.is(Call.BATCH)
            ? Batch.serve(request, emulator.storage(), this::answer)
            : storage.serve(request);
    }
  }

  private static Reply guarded(Request request, Supplier<Reply> work) {
    try {
      return work.get();
    } catch (ApiError e) {
      return (request.behavior().errorDetails ? e : e.withoutDetails()).reply();
    } catch (IllegalArgumentException e) {
      return ApiError.of(request, 400, String.valueOf(e.getMessage())).reply();
    } catch (RuntimeException | AssertionError | LinkageError e) {
      System.getLogger(Emulator.class.getName())
          .log(System.Logger.Level.ERROR, "Cannot serve " + request, e);
      return ApiError.of(request, 500, "The emulator, or a fault's callback, failed: " + e).reply();
    }
  }
}
