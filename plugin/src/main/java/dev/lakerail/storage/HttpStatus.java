package dev.lakerail.storage;

import com.google.cloud.storage.StorageException;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** The status with which storage has answered a failed call. */
final class HttpStatus {
  static final int NONE = 0;

  private HttpStatus() {}

  /** A token that can't be renewed because its table is gone counts as one that storage refused. */
  static int of(Exception failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof NoSuchTableException) {
        return 401;
      }
    }
    return failure instanceof StorageException ? ((StorageException) failure).getCode() : NONE;
  }
}
