package dev.lakerail.rest;

import dev.lakerail.auth.Identity;
import dev.lakerail.common.Time;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.StockKeys;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.common.DynMethods;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.BaseHTTPClient;
import org.apache.iceberg.rest.ErrorHandler;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthSession;

/**
 * Sends signed requests to one host through Iceberg's HTTP client, and repeats them as {@link
 * Retries} allows. A failure is a {@link RequestFailure}. Thread-safe.
 */
public final class Transport implements Closeable {
  /** One request, made on this client with this handler. */
  public interface Request<T> extends BiFunction<RESTClient, ErrorHandler, T> {}

  /** One attempt at a request, on whichever host is to get it. */
  interface Attempt<T> extends Function<Transport, T> {}

  // The two halves of a GET. Iceberg's public one gives the answer's headers only from 1.11 on.
  private static final DynMethods.UnboundMethod BUILD =
      DynMethods.builder("buildRequest")
          .hiddenImpl(
              BaseHTTPClient.class,
              HTTPMethod.class,
              String.class,
              Map.class,
              Map.class,
              Object.class)
          .build();
  private static final DynMethods.UnboundMethod EXECUTE =
      DynMethods.builder("execute")
          .hiddenImpl(
              BaseHTTPClient.class, HTTPRequest.class, Class.class, Consumer.class, Consumer.class)
          .build();

  private final Map<String, String> properties;
  private final Identity identity;
  private final RESTClient root;
  private final AuthSession session;
  private final RESTClient client;
  private final SingleAttemptClient singleAttempt;
  private final Failover failover;
  private final ServiceClock clock;

  public Transport(Map<String, String> properties, Identity identity) {
    this.properties = Map.copyOf(properties);
    this.identity = identity;
    this.clock = ServiceClock.of(properties);
    Map<String, String> http = new HashMap<>(properties);
    // Iceberg's client retries without a log line, and one retry is the least that it allows.
    http.put(StockKeys.MAX_RETRIES, "1");
    this.root =
        HTTPClient.builder(http).uri(uri()).withHeaders(RESTUtil.configHeaders(properties)).build();
    this.session = identity.session(root);
    this.client = root.withAuthSession(session);
    this.singleAttempt = new SingleAttemptClient(this.properties, session);
    this.failover = new Failover(this.properties, identity);
  }

  public Time clock() {
    return clock;
  }

  String uri() {
    return ConnectSettings.EXPLICIT_URI.value(properties);
  }

  ErrorExplainer explainer() {
    return failover
        .active()
        .map(Transport::explainer)
        .orElseGet(() -> new ErrorExplainer(properties, identity.principal()));
  }

  <T extends RESTResponse> Request<T> getting(Call call, Map<String, String> query, Class<T> type) {
    return (http, handler) -> {
      HTTPRequest request = BUILD.invoke(http, HTTPMethod.GET, call.path(), query, Map.of(), null);
      return EXECUTE.invoke(http, request, type, handler, clock.reader());
    };
  }

  <T extends RESTResponse> T get(Call call, Map<String, String> query, Class<T> type) {
    return send(call, getting(call, query, type));
  }

  <T> T send(Call call, Request<T> request) {
    return run(call, host -> host.once(request));
  }

  void deleteAtMostOnce(Call call) {
    run(
        call,
        host -> {
          host.singleAttempt.delete(call.path());
          return true;
        });
  }

  <T> T run(Call call, Attempt<T> attempt) {
    Optional<Transport> successor = failover.active();
    if (successor.isPresent()) {
      return successor.get().run(call, attempt);
    }
    try {
      return withRetries(call, attempt);
    } catch (RequestFailure failure) {
      return failover.retryOnGlobalHost(call, attempt, failure);
    }
  }

  private <T> T withRetries(Call call, Attempt<T> attempt) {
    Retries retries = new Retries(call, properties);
    boolean renewed = false;
    while (true) {
      long start = System.nanoTime();
      try {
        return attempt.apply(this);
      } catch (RequestFailure failure) {
        if (failure.status() == 401 && !renewed && identity.renew()) {
          renewed = true;
        } else {
          sleep(
              retries
                  .pauseAfter(failure, Duration.ofNanos(System.nanoTime() - start))
                  .orElseThrow(() -> failure),
              failure);
        }
      }
    }
  }

  <T> T once(Request<T> request) {
    try {
      return request.apply(client, RequestFailure.thrower());
    } catch (RESTException e) {
      // Its subclasses come from the auth session, and are explained already.
      if (e.getClass() == RESTException.class && e.getCause() instanceof IOException) {
        Throwable cause = e.getCause();
        // The JSON parser's error may quote a body, and with it a vended token.
        throw cause.getClass().getName().contains(".jackson.")
            ? RequestFailure.unanswered("the answer is not the service's JSON", null)
            : RequestFailure.unanswered(cause);
      }
      throw e;
    }
  }

  private static void sleep(Duration pause, RequestFailure failure) {
    try {
      Thread.sleep(pause.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure;
    }
  }

  @Override
  public void close() {
    failover.close();
    singleAttempt.close();
    session.close();
    try {
      root.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
