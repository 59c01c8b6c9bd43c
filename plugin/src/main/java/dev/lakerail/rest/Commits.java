package dev.lakerail.rest;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.service.MetadataSize;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequestParser;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/**
 * Sends table commits, and finds out what a failed one did. Iceberg deletes a commit's files after
 * any failure but CommitStateUnknownException, so every failure that is not certain must have that
 * type.
 */
final class Commits {
  private final Transport transport;

  Commits(Transport transport) {
    this.transport = transport;
  }

  LoadTableResponse send(
      Call call,
      UpdateTableRequest commit,
      Transport.Request<LoadTableResponse> request,
      Consumer<ErrorResponse> stock) {
    try {
      return transport.send(call, request);
    } catch (RequestFailure failure) {
      return loadIfCommitted(call, commit, failure)
          .orElseThrow(() -> failure(call, commit, failure, stock));
    }
  }

  /**
   * Returns the table if it has the commit's snapshot. Even a conflict does not prove that the
   * commit failed: Iceberg's client silently resends a commit after a 503 with Retry-After, and the
   * second copy then conflicts with the first.
   */
  private Optional<LoadTableResponse> loadIfCommitted(
      Call call, UpdateTableRequest commit, RequestFailure failure) {
    Optional<Long> snapshot =
        commit.updates().stream()
            .filter(MetadataUpdate.AddSnapshot.class::isInstance)
            .map(update -> ((MetadataUpdate.AddSnapshot) update).snapshot().snapshotId())
            .reduce((first, last) -> last);
    if (snapshot.isEmpty() || failure.isThrottled()) {
      return Optional.empty();
    }
    try {
      return Optional.of(load(call))
          .filter(table -> table.tableMetadata().snapshot(snapshot.get()) != null);
    } catch (RequestFailure unread) {
      if (failure.status() == 409 && unread.status() != 404) {
        throw unknown(call, unread);
      }
      return Optional.empty();
    }
  }

  private RuntimeException failure(
      Call call, UpdateTableRequest commit, RequestFailure failure, Consumer<ErrorResponse> stock) {
    if (failure.status() == RequestFailure.NO_ANSWER || failure.isServerError()) {
      return unknown(call, failure);
    }
    ErrorExplainer explainer = transport.explainer();
    if (failure.isInvalidRequest() && sizeAfter(call, commit) > MetadataSize.LIMIT) {
      return new BadRequestException(
          "%s",
          ErrorCode.METADATA_TOO_LARGE.explain(
              explainer.cannot(call, "its metadata.json would pass the limit of 1 MB", failure),
              "Run VACUUM TABLE " + call.target() + " with a shorter RETAIN."));
    }
    return explainer.explain(call, failure, stock);
  }

  private CommitStateUnknownException unknown(Call call, RequestFailure failure) {
    return new CommitStateUnknownException(
        new ServiceFailureException(
            failure.getCause(),
            "%s",
            ErrorCode.COMMIT_STATE_UNKNOWN.explain(
                transport
                    .explainer()
                    .cannot(
                        call,
                        "the commit may or may not have taken effect, so its files were kept",
                        failure),
                "Look at " + call.target() + ".snapshots before you write the same rows again.")));
  }

  private int sizeAfter(Call call, UpdateTableRequest commit) {
    int added = MetadataSize.of(UpdateTableRequestParser.toJson(commit));
    try {
      return added + MetadataSize.of(load(call).tableMetadata());
    } catch (RequestFailure unread) {
      return added;
    }
  }

  private LoadTableResponse load(Call commit) {
    return transport.get(
        Call.get(commit.path()), Map.of("snapshots", "all"), LoadTableResponse.class);
  }
}
