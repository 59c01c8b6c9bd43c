package dev.lakerail.storage;

import com.google.cloud.storage.StorageException;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.rest.Vending;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.gcp.GCPProperties;
import org.jspecify.annotations.Nullable;

/** Explains storage's errors for one path, in an exception of the same type. */
final class StorageErrors {
  private final String path;
  private final @Nullable Supplier<String> caller;
  private final Map<String, String> properties;
  private final @Nullable String table;
  private final @Nullable TableWatcher watcher;

  /** {@code caller} names the account that signs the requests, and is null under a vended token. */
  StorageErrors(
      String path,
      @Nullable Supplier<String> caller,
      Map<String, String> properties,
      @Nullable String table,
      @Nullable TableWatcher watcher) {
    this.path = path;
    this.caller = caller;
    this.properties = properties;
    this.table = table;
    this.watcher = watcher;
  }

  <T> T explaining(Supplier<T> action) {
    try {
      return action.get();
    } catch (StorageException e) {
      throw explain(e);
    } catch (NotFoundException e) {
      throw notFound();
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

  NotFoundException notFound() {
    report(404);
    return new NotFoundException("%s", missing());
  }

  private void report(int status) {
    if (watcher != null) {
      watcher.forgetTable();
      if (status == 401 || status == 403 || status == 404) {
        watcher.requireSameTable();
      }
    }
  }

  private String missing() {
    String name = table == null ? "NAMESPACE.TABLE" : table;
    return ErrorCode.FILE_MISSING.explain(
        "Cloud Storage has no file " + path + ".",
        "If it was deleted by mistake, RESTORE TABLE "
            + name
            + " FROM STORAGE may bring it back. If another job has just expired its snapshot, run"
            + " REFRESH TABLE "
            + name
            + ".");
  }

  private Optional<String> text(StorageException e) {
    report(e.getCode());
    if (e.getCode() == 404) {
      // For an upload or a listing, what is missing is the bucket.
      return String.valueOf(e.getMessage()).contains("bucket does not exist")
          ? Optional.empty()
          : Optional.of(missing());
    }
    Optional<String> fix = fix(e.getCode(), String.valueOf(e.getMessage()));
    if (fix.isEmpty()) {
      return Optional.empty();
    }

    // The message may be a whole HTTP response, with the reason in its JSON.
    String message =
        String.valueOf(e.getMessage()).replaceAll("(?s).*?\"message\": *\"(.*?)\"[,\\s}].*", "$1");
    String cause =
        "Cloud Storage refused "
            + (caller == null
                ? "the vended token"
                : "the caller's own credentials (" + caller.get() + ")")
            + " for "
            + path
            + ". It said "
            + e.getCode()
            + ": \""
            + message.lines().findFirst().orElse("")
            + "\".";
    return Optional.of(ErrorCode.STORAGE_DENIED.explain(cause, fix.get()));
  }

  private Optional<String> fix(int status, String message) {
    if (status == 400 && message.contains("requester pays")) {
      return Optional.of(
          "Set " + GCPProperties.GCS_USER_PROJECT + " to the project that pays for storage.");
    } else if (status == 401) {
      return Optional.of(tokenFix());
    }
    return status == 403 ? Optional.of(roleFix()) : Optional.empty();
  }

  private String tokenFix() {
    if (caller == null) {
      return "The token has run out and could not be renewed; the log says why. Check that the"
          + " table is still in the catalog.";
    }
    return properties.containsKey(Vending.TOKEN)
        ? "A pasted token lasts an hour: remove " + Vending.TOKEN + "."
        : "Give the driver and the executors application default credentials, or set"
            + " lakerail.storage.credentials=catalog with gcp.auth.credentials-path.";
  }

  private String roleFix() {
    if (caller == null) {
      return "Grant the caller roles/biglake.viewer to read, or roles/biglake.editor to write. A"
          + " token covers only its own table's files, and the catalog's service account needs"
          + " roles/storage.objectUser on the bucket.";
    }
    return "Grant the caller roles/storage.objectViewer to read, or roles/storage.objectUser to"
        + " write, on the bucket."
        + (Vending.isOn(properties)
            ? " A vended token covers only the files in a table's location; to get one for those,"
                + " grant roles/biglake.viewer or roles/biglake.editor."
            : "");
  }
}
