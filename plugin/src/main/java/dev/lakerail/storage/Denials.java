package dev.lakerail.storage;

import com.google.cloud.storage.StorageException;
import dev.lakerail.connect.ConnectError;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;

/** Explains storage's 401 and 403 for one path, in an exception of the same type. */
final class Denials {
  private final String path;
  private final boolean vended;

  Denials(String path, boolean vended) {
    this.path = path;
    this.vended = vended;
  }

  <T> T explaining(Supplier<T> action) {
    try {
      return action.get();
    } catch (StorageException e) {
      throw explain(e);
    }
  }

  StorageException explain(StorageException e) {
    return text(e).map(text -> new StorageException(e.getCode(), text, e)).orElse(e);
  }

  /** Storage's channels wrap their failures. */
  IOException explain(IOException e) {
    return e.getCause() instanceof StorageException
        ? text((StorageException) e.getCause()).map(text -> new IOException(text, e)).orElse(e)
        : e;
  }

  private Optional<String> text(StorageException e) {
    if (e.getCode() != 401 && e.getCode() != 403) {
      return Optional.empty();
    }
    String cause =
        "Cloud Storage refused "
            + (vended ? "the vended token" : "the caller's own credentials")
            + " for "
            + path
            + ". It said "
            + e.getCode()
            + ": \""
            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
            + "\".";
    return Optional.of(
        ConnectError.STORAGE_DENIED.explain(cause, e.getCode() == 401 ? tokenFix() : roleFix()));
  }

  private String tokenFix() {
    return vended
        ? "The token has run out and could not be renewed; the log says why. Check that the table"
            + " is still in the catalog."
        : "Give the driver and the executors application default credentials, or set"
            + " lakerail.storage.credentials=catalog with gcp.auth.credentials-path.";
  }

  private String roleFix() {
    return vended
        ? "Grant the caller roles/biglake.viewer to read, or roles/biglake.editor to write. A token"
            + " covers only its own table's files, and the catalog's service account needs"
            + " roles/storage.objectUser on the bucket."
        : "Grant the caller roles/storage.objectViewer to read, or roles/storage.objectUser to"
            + " write, on the bucket.";
  }
}
