package dev.lakerail.storage;

import com.google.api.client.http.EmptyContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpResponse;
import com.google.api.client.http.HttpResponseException;
import com.google.api.client.util.escape.PercentEscaper;
import com.google.cloud.http.HttpTransportOptions;
import com.google.cloud.storage.StorageException;
import com.google.cloud.storage.StorageOptions;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * Lists and restores the objects that Cloud Storage keeps after a delete. Thread-safe.
 *
 * <p>It calls the JSON API through the transport and credentials of Google's client, and not
 * through the client's own methods. Their restore leaves out the restore token, and asks for the
 * object's ACL, which {@code roles/storage.objectUser} may not read.
 */
public final class SoftDeletes {
  private static final String SCHEME = "gs://";
  private static final String LIST_FIELDS =
      "nextPageToken,items(name,generation,size,timeCreated,timeDeleted,softDeleteTime,"
          + "hardDeleteTime,restoreToken)";
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.~");

  private static final int ATTEMPTS = 7;
  private static final long FIRST_PAUSE_MILLIS = 100;

  private final RenewingFileIO io;

  /** The storage access has to be the caller's own, since a vended token may not restore. */
  public SoftDeletes(FileIO io) {
    if (!supports(io)) {
      throw ErrorCode.RECOVERY_UNSUPPORTED.exception(
          "Cannot look for deleted files through %s. Nothing was changed. Run the statement in a"
              + " session whose catalog does not set io-impl.",
          io.getClass().getName());
    }
    this.io = (RenewingFileIO) io;
  }

  public static boolean supports(FileIO io) {
    return io instanceof RenewingFileIO;
  }

  public static boolean isInCloudStorage(String path) {
    return path.startsWith(SCHEME);
  }

  /** How long the bucket of this path keeps deleted objects. Zero if soft delete is off. */
  public Duration window(String path) {
    try {
      JsonNode bucket = send("GET", path, "", Map.of("fields", "softDeletePolicy"));
      return Duration.ofSeconds(
          bucket.path("softDeletePolicy").path("retentionDurationSeconds").asLong());
    } catch (StorageException e) {
      throw explain(e, "read the settings of the bucket of " + path, "storage.buckets.get");
    }
  }

  /** Unlike a FileIO's test of existence, this fails with a recovery's own errors. */
  public boolean isLive(String path) {
    try {
      send("GET", path, "/o/" + ESCAPER.escape(name(path)), Map.of("fields", "name"));
      return true;
    } catch (StorageException e) {
      if (e.getCode() == 404) {
        return false;
      }
      throw explain(e, "look for " + path, "storage.objects.get");
    }
  }

  /** Gives the live objects under a prefix. The glob, if any, is matched against whole names. */
  public void listLive(String prefix, @Nullable String glob, Consumer<ListedObject> objects) {
    try {
      list(prefix, glob, Map.of(), item -> objects.accept(parse(prefix, item)));
    } catch (StorageException e) {
      throw explain(e, "list " + prefix, "storage.objects.list");
    }
  }

  /** Gives the live paths under a prefix, without the cost of the objects' other fields. */
  public void listLivePaths(String prefix, Consumer<String> paths) {
    String bucket = SCHEME + bucket(prefix) + "/";
    try {
      list(
          prefix,
          null,
          Map.of("fields", "nextPageToken,items(name)"),
          item -> paths.accept(bucket + item.path("name").asText()));
    } catch (StorageException e) {
      throw explain(e, "list " + prefix, "storage.objects.list");
    }
  }

  /**
   * Gives every soft-deleted generation under a prefix.
   *
   * @return false if the bucket has soft delete off
   */
  public boolean listDeleted(String prefix, @Nullable String glob, Consumer<ListedObject> objects) {
    try {
      list(
          prefix, glob, Map.of("softDeleted", "true"), item -> objects.accept(parse(prefix, item)));
      return true;
    } catch (StorageException e) {
      if (e.getCode() == 400 && !isAboutBilling(e)) {
        return false;
      }
      throw explain(e, "list the deleted objects in " + prefix, "storage.objects.list");
    }
  }

  /** Whether object versioning has kept an old version of any object under the prefix. */
  public boolean hasNoncurrentVersions(String prefix) {
    AtomicBoolean found = new AtomicBoolean();
    try {
      list(
          prefix,
          null,
          Map.of("versions", "true"),
          item -> found.compareAndSet(false, item.hasNonNull("timeDeleted")));
    } catch (StorageException e) {
      throw explain(e, "list the object versions in " + prefix, "storage.objects.list");
    }
    return found.get();
  }

  /**
   * Makes a soft-deleted object live again, unless its name is live: nothing is overwritten.
   *
   * @return whether the name is live now, which is false if the object has been erased meanwhile
   */
  public boolean restore(ListedObject object) {
    Map<String, String> query = new HashMap<>();
    query.put("generation", Long.toString(object.generation));
    query.put("ifGenerationMatch", "0");
    query.put("projection", "noAcl");
    query.put("fields", "name");
    if (object.restoreToken != null) {
      query.put("restoreToken", object.restoreToken);
    }
    try {
      send("POST", object.path, "/o/" + ESCAPER.escape(name(object.path)) + "/restore", query);
      return true;
    } catch (StorageException e) {
      if (e.getCode() == 404 || e.getCode() == 412) {
        return isLive(object.path);
      }
      throw explain(
          e, "restore " + object.path, "storage.objects.restore and storage.objects.create");
    }
  }

  private void list(
      String prefix, @Nullable String glob, Map<String, String> kind, Consumer<JsonNode> items) {
    Map<String, String> query = new HashMap<>(kind);
    query.put("prefix", name(prefix));
    query.putIfAbsent("fields", LIST_FIELDS);
    if (glob != null) {
      query.put("matchGlob", glob);
    }
    // A page can be empty and still be followed by others.
    String token;
    do {
      JsonNode page = send("GET", prefix, "/o", query);
      page.path("items").forEach(items);
      token = page.path("nextPageToken").asText("");
      query.put("pageToken", token);
    } while (!token.isEmpty());
  }

  private static ListedObject parse(String prefix, JsonNode item) {
    return new ListedObject(
        SCHEME + bucket(prefix) + "/" + item.path("name").asText(),
        item.path("generation").asLong(),
        item.path("size").asLong(),
        Objects.requireNonNull(time(item, "timeCreated")),
        time(item, "softDeleteTime"),
        time(item, "hardDeleteTime"),
        item.path("restoreToken").textValue());
  }

  private static @Nullable Instant time(JsonNode item, String field) {
    return item.hasNonNull(field)
        ? OffsetDateTime.parse(item.path(field).asText()).toInstant()
        : null;
  }

  /** Every call is safe to repeat, since a restore has a precondition. */
  private JsonNode send(String method, String path, String route, Map<String, String> query) {
    boolean writes = method.equals("POST");
    Supplier<JsonNode> request =
        () -> {
          try {
            return sendOnce(method, path, route, query);
          } catch (IOException e) {
            throw new StorageException(statusOf(e), message(e), e);
          }
        };
    try {
      for (int attempt = 1; ; attempt++) {
        Parallel.checkCancelled();
        try {
          return writes ? WritePacer.of(bucket(path)).write(request) : request.get();
        } catch (StorageException e) {
          // The pacer has already repeated a throttled write for as long as that made sense.
          boolean repeated = writes && HttpStatus.isThrottled(e.getCode());
          if (attempt == ATTEMPTS || repeated || !HttpStatus.isTransient(e.getCode())) {
            throw e;
          }
          long pause = FIRST_PAUSE_MILLIS << (attempt - 1);
          Thread.sleep(pause + ThreadLocalRandom.current().nextLong(pause));
        }
      }
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  private static int statusOf(IOException failure) {
    return failure instanceof HttpResponseException
        ? ((HttpResponseException) failure).getStatusCode()
        : HttpStatus.NONE;
  }

  private JsonNode sendOnce(String method, String path, String route, Map<String, String> query)
      throws IOException {
    StorageOptions client = io.client(path).getOptions();
    HttpTransportOptions http = (HttpTransportOptions) client.getTransportOptions();
    Map<String, String> parameters = new TreeMap<>(query);
    io.userProject().ifPresent(project -> parameters.put("userProject", project));
    String url =
        RESTUtil.stripTrailingSlash(client.getResolvedApiaryHost("storage"))
            + "/storage/v1/b/"
            + ESCAPER.escape(bucket(path))
            + route;
    GenericUrl target = new GenericUrl(url);
    target.putAll(parameters);
    HttpResponse response =
        http.getHttpTransportFactory()
            .create()
            .createRequestFactory(http.getHttpRequestInitializer(client))
            .buildRequest(method, target, method.equals("POST") ? new EmptyContent() : null)
            .execute();
    try (InputStream in = response.getContent()) {
      return JsonUtil.mapper().readTree(in.readAllBytes());
    }
  }

  private static String message(IOException failure) {
    Parallel.checkCancelled();
    return Text.clause(failure).replaceAll(".*?\"message\": *\"(.*?)\\.?\"[,\\s}].*", "$1");
  }

  private static boolean isAboutBilling(StorageException e) {
    return String.valueOf(e.getMessage()).contains("requester pays");
  }

  private static RuntimeException explain(StorageException e, String action, String permission) {
    Parallel.checkCancelled();
    if (e.getCode() == 401 || e.getCode() == 403) {
      return ErrorCode.RECOVERY_DENIED.exception(
          e,
          "Cannot %s: that needs %s for the caller's own credentials, even if the catalog vends"
              + " tokens. Cloud Storage said %d: \"%s\". Grant roles/storage.objectUser on the"
              + " bucket, and run the statement again.",
          action,
          permission,
          e.getCode(),
          Text.clause(e));
    }
    return ErrorCode.RECOVERY_INCOMPLETE.exception(
        e,
        "Cannot %s: %s\"%s\". %s the same statement again to finish the work.",
        action,
        e.getCode() == HttpStatus.NONE ? "" : "Cloud Storage said " + e.getCode() + ": ",
        Text.clause(e),
        isAboutBilling(e) ? "Set gcs.user-project to the project that pays, and run" : "Run");
  }

  private static String bucket(String path) {
    int slash = path.indexOf('/', SCHEME.length());
    return path.substring(SCHEME.length(), slash < 0 ? path.length() : slash);
  }

  private static String name(String path) {
    int slash = path.indexOf('/', SCHEME.length());
    return slash < 0 ? "" : path.substring(slash + 1);
  }
}
