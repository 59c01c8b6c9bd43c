package dev.lakerail.guard.purge;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;

/**
 * Asks the service to drop one table. The request names no table id, so it is sent again only after
 * a load has shown that the name still belongs to the same table.
 */
final class DropRequest {
  enum Outcome {
    DROPPED,
    /** The table was gone when the request arrived. */
    DROPPED_BY_OTHER,
    /** The table is gone, but the answer was lost, so another client may have dropped it. */
    UNKNOWN
  }

  private static final int ATTEMPTS = 3;

  private final Service service;
  private final TableIdentifier table;
  private final BooleanSupplier isStillLive;
  private boolean unanswered;

  DropRequest(Service service, TableIdentifier table, BooleanSupplier isStillLive) {
    this.service = service;
    this.table = table;
    this.isStillLive = isStillLive;
  }

  /** Returns once the table is gone. */
  Outcome send(Names names) {
    for (int attempt = 1; ; attempt++) {
      try {
        if (service.drop(table)) {
          return Outcome.DROPPED;
        }
        break;
      } catch (ForbiddenException | NotAuthorizedException | BadRequestException refused) {
        throw refused;
      } catch (RuntimeException e) {
        unanswered = true;
        Parallel.checkCancelled();
        if (!isStillLive.getAsBoolean()) {
          return Outcome.UNKNOWN;
        } else if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
    boolean wasUnanswered = unanswered;
    // If this load fails, the table is probably gone, and its record has to stay.
    unanswered = true;
    if (!isStillLive.getAsBoolean()) {
      return wasUnanswered ? Outcome.UNKNOWN : Outcome.DROPPED_BY_OTHER;
    }
    unanswered = wasUnanswered;
    throw ErrorCode.TABLE_CHANGED.exception(
        "Cannot drop %s: the service says that there is no such table, yet loads it. No file was"
            + " deleted. Drop it again, and if this happens again, run CHECK CATALOG %s.",
        names.table(table), names.catalog());
  }

  /** After a failure: whether the table may be gone all the same, now or later. */
  boolean mayTakeEffect() {
    return unanswered;
  }
}
