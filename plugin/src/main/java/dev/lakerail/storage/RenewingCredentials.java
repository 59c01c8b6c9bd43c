package dev.lakerail.storage;

import com.google.auth.Credentials;
import dev.lakerail.common.ErrorCode;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Signs storage requests with a vended token, and renews it on the way when it is due. Renewing
 * here, and not in the FileIO, also reaches streams and output files that are open already.
 *
 * <p>Thread-safe. While the token is still good, one thread renews and the others go on.
 */
@SuppressWarnings("serial") // Only the FileIO's maps travel, never a client.
final class RenewingCredentials extends Credentials {
  private static final Logger LOG = LoggerFactory.getLogger(RenewingCredentials.class);
  // Storage's client asks for a refresh on each 401, from every thread, up to ten times a request.
  private static final long MIN_RENEWAL_INTERVAL_MILLIS = 1000;

  private final AtomicReference<Token> current;
  private final Supplier<Token> source;
  private final LongSupplier clock;
  private final Lock renewing = new ReentrantLock();
  private long lastAttempt = Long.MIN_VALUE;
  private @Nullable RuntimeException lastFailure;
  private volatile long nextEarlyAttempt;

  RenewingCredentials(Token first, Supplier<Token> source, LongSupplier clock) {
    this.current = new AtomicReference<>(first);
    this.source = source;
    this.clock = clock;
  }

  /** Takes a token that came with a table load, unless a later one is here. */
  void offer(Token token) {
    current.updateAndGet(held -> token.receivedAt() >= held.receivedAt() ? token : held);
  }

  @Override
  public String getAuthenticationType() {
    return "OAuth2";
  }

  @Override
  public boolean hasRequestMetadata() {
    return true;
  }

  @Override
  public boolean hasRequestMetadataOnly() {
    return true;
  }

  @Override
  public Map<String, List<String>> getRequestMetadata(URI uri) throws IOException {
    Token token = token();
    long now = clock.getAsLong();
    if (now >= token.expiresAt()) {
      replace(token);
    } else if (now >= token.renewAt() && now >= nextEarlyAttempt && renewing.tryLock()) {
      try {
        replace(token);
      } catch (IOException e) {
        nextEarlyAttempt = now + (token.expiresAt() - now) / 2;
        LOG.warn(
            "{} The current token lasts {} s more.",
            e.getMessage(),
            (token.expiresAt() - now) / 1000);
      } finally {
        renewing.unlock();
      }
    }
    return Map.of("Authorization", List.of("Bearer " + token().value()));
  }

  /** Called when storage answers 401, whatever the clock says. */
  @Override
  public void refresh() throws IOException {
    renewing.lock();
    try {
      if (!attemptedJustNow() || lastFailure != null) {
        replace(token());
      }
    } finally {
      renewing.unlock();
    }
  }

  private void replace(Token stale) throws IOException {
    renewing.lock();
    try {
      if (!token().equals(stale)) {
        return;
      }
      if (lastFailure == null || !attemptedJustNow()) {
        attempt();
      }
      if (lastFailure != null) {
        throw explain(stale, lastFailure);
      }
    } finally {
      renewing.unlock();
    }
  }

  private void attempt() {
    try {
      current.set(source.get());
      lastFailure = null;
    } catch (RuntimeException e) {
      lastFailure = e;
    }
    lastAttempt = clock.getAsLong();
  }

  private boolean attemptedJustNow() {
    return clock.getAsLong() < lastAttempt + MIN_RENEWAL_INTERVAL_MILLIS;
  }

  private static IOException explain(Token token, RuntimeException failure) {
    String cannot = "Cannot renew the storage token for " + token.covers() + ": ";
    if (failure instanceof Token.TableReplacedException) {
      return new IOException(
          ErrorCode.TOKEN_RENEWAL_FAILED.explain(
              cannot
                  + "its table is not in the catalog. It was replaced by a new table of the same"
                  + " name.",
              "Run the statement again to use the new table. If it fails again, run REFRESH TABLE"
                  + " first."),
          failure);
    }
    if (failure instanceof NoSuchTableException || failure instanceof NoSuchNamespaceException) {
      // This cause tells a purge that the token ended with its table, so that retrying is useless.
      return new IOException(
          ErrorCode.TOKEN_RENEWAL_FAILED.explain(
              cannot
                  + "its table is not in the catalog. It was dropped, or is still being created.",
              "Split a CREATE TABLE AS SELECT that outlasts a token into CREATE TABLE and"
                  + " INSERT."),
          new NoSuchTableException("%s", failure.getMessage()));
    }
    return new IOException(
        ErrorCode.TOKEN_RENEWAL_FAILED.message("%s", cannot + failure.getMessage()), failure);
  }

  private Token token() {
    return Objects.requireNonNull(current.get());
  }
}
