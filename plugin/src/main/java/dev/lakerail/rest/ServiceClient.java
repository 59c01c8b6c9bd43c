package dev.lakerail.rest;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.rest.Call.Operation;
import dev.lakerail.service.CommitHook;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/**
 * Sends every request of an open catalog, for Iceberg and for the guards. It explains failures, and
 * prepares vended tokens for renewal. Thread-safe.
 */
public final class ServiceClient {
  private final Transport transport;
  private final Commits commits;
  private final Vending vending;
  private final boolean verified;
  private volatile CommitHook hook = CommitHook.NONE;

  /** {@code verified} says that the host is known to have the catalog. */
  public ServiceClient(Transport transport, Vending vending, boolean verified) {
    this.transport = transport;
    this.commits = new Commits(transport);
    this.vending = vending;
    this.verified = verified;
  }

  /** The guards are built on this client, so their hook can only come later. */
  public void onCommit(CommitHook commitHook) {
    this.hook = commitHook;
  }

  Vending vending() {
    return vending;
  }

  public <T extends RESTResponse> T get(
      String path, Map<String, String> query, Class<T> type, Consumer<ErrorResponse> stock) {
    Call call = Call.get(path);
    return send(call, transport.getting(call, query, type), stock);
  }

  /** Makes one request. {@code stock} is the error handler that Iceberg has for it. */
  @SuppressWarnings("unchecked") // A commit's answer is always a LoadTableResponse.
  public <T> T send(Call call, Transport.Request<T> request, Consumer<ErrorResponse> stock) {
    if (call.path().contains("/namespaces//")) {
      // Iceberg asks this when a missing table is named like a metadata table, as ns.files is.
      throw new NoSuchTableException("Invalid table identifier: %s", call.target());
    }
    if (call.operation() == Operation.COMMIT && call.body() instanceof UpdateTableRequest) {
      UpdateTableRequest commit = (UpdateTableRequest) call.body();
      return (T)
          hook.send(
              call.table(),
              commit.updates(),
              () ->
                  commits.send(
                      call, commit, (Transport.Request<LoadTableResponse>) request, stock));
    }
    try {
      T response = transport.send(call, request);
      if (response instanceof LoadTableResponse) {
        vending.makeRenewable(call, (LoadTableResponse) response);
      }
      return response;
    } catch (RequestFailure failure) {
      throw explain(call, failure, stock);
    }
  }

  /**
   * Sends a request of Iceberg's. After a commit, Iceberg gets the table as the hook has left it.
   */
  public Object sendForIceberg(
      Call call, Transport.Request<Object> request, Consumer<ErrorResponse> stock) {
    Object response = send(call, request, stock);
    if (call.operation() != Operation.COMMIT || !(call.body() instanceof UpdateTableRequest)) {
      return response;
    }
    TableMetadata answer = ((LoadTableResponse) response).tableMetadata();
    TableMetadata latest =
        hook.afterWrite(call.table(), ((UpdateTableRequest) call.body()).updates(), answer);
    return latest == answer
        ? response
        : LoadTableResponse.builder().withTableMetadata(latest).build();
  }

  /**
   * Drops a table. The request is sent again only after a definite refusal: it names no UUID, so a
   * second copy could drop a new table of the same name.
   */
  public void dropAtMostOnce(String tablePath) {
    Call call = Call.deleteAtMostOnce(tablePath);
    try {
      transport.deleteAtMostOnce(call);
    } catch (RequestFailure failure) {
      throw explain(call, failure, ErrorHandlers.tableErrorHandler());
    }
  }

  private RuntimeException explain(
      Call call, RequestFailure failure, Consumer<ErrorResponse> stock) {
    if (failure.status() == 404 && !verified && !failure.isFromCatalog()) {
      return new RESTException(
          "%s",
          ErrorCode.WRONG_REGION.explain(
              transport
                  .explainer()
                  .cannot(call, transport.uri() + " may be the host of another region", failure),
              "Correct lakerail.location or uri, or grant "
                  + Operation.LIST_NAMESPACES.grant()
                  + " so that the region can be checked."));
    }
    return transport.explainer().explain(call, failure, stock);
  }
}
