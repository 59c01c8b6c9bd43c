package dev.lakerail.storage;

import com.google.api.services.storage.Storage;
import com.google.api.services.storage.StorageRequest;
import com.google.api.services.storage.model.Bucket;
import com.google.api.services.storage.model.Objects;
import com.google.api.services.storage.model.StorageObject;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageException;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.relocated.com.google.common.base.Strings;
import org.jspecify.annotations.Nullable;

/**
 * Soft delete through Google's generated client. The restore of the high-level client leaves out
 * the restore token, and asks for the object's ACL, which {@code roles/storage.objectUser} may not
 * read.
 */
final class JsonSoftDeletes implements SoftDeletes {
  private static final String FIELDS =
      "name,generation,size,crc32c,timeCreated,timeDeleted,softDeleteTime,hardDeleteTime,restoreToken";

  private final RenewingFileIO io;

  JsonSoftDeletes(RenewingFileIO io) {
    this.io = io;
  }

  @Override
  public Duration window(String path) {
    try {
      Bucket.SoftDeletePolicy policy =
          send(path, (api, id) -> api.buckets().get(id.getBucket()).setFields("softDeletePolicy"))
              .getSoftDeletePolicy();
      return Optional.ofNullable(policy)
          .map(Bucket.SoftDeletePolicy::getRetentionDurationSeconds)
          .map(Duration::ofSeconds)
          .orElse(Duration.ZERO);
    } catch (StorageException e) {
      throw explain(e, "read the settings of the bucket of " + path, "storage.buckets.get");
    }
  }

  @Override
  public Optional<StorageObject> live(String path) {
    try {
      return Optional.of(send(path, (api, id) -> api.objects().get(id.getBucket(), id.getName())));
    } catch (StorageException e) {
      if (e.getCode() == 404) {
        return Optional.empty();
      }
      throw explain(e, "look for " + path, "storage.objects.get");
    }
  }

  @Override
  public void listLive(String prefix, String glob, Consumer<StorageObject> objects) {
    try {
      list(prefix, listing -> listing.setMatchGlob(glob), objects);
    } catch (StorageException e) {
      throw explain(e, "list " + prefix, "storage.objects.list");
    }
  }

  @Override
  public boolean listDeleted(
      String prefix, @Nullable String glob, Consumer<StorageObject> objects) {
    try {
      list(prefix, listing -> listing.setSoftDeleted(true).setMatchGlob(glob), objects);
      return true;
    } catch (StorageException e) {
      if (e.getCode() == 400 && !isAboutBilling(e)) {
        return false;
      }
      throw explain(e, "list the deleted objects in " + prefix, "storage.objects.list");
    }
  }

  @Override
  public boolean hasNoncurrentVersions(String prefix) {
    AtomicBoolean found = new AtomicBoolean();
    try {
      list(
          prefix,
          listing -> listing.setVersions(true),
          object -> found.compareAndSet(false, object.getTimeDeleted() != null));
    } catch (StorageException e) {
      throw explain(e, "list the object versions in " + prefix, "storage.objects.list");
    }
    return found.get();
  }

  @Override
  public boolean restore(StorageObject copy, long replaced) {
    String path = SoftDeletes.path(copy);
    try {
      send(
          path,
          (api, id) ->
              api.objects()
                  .restore(id.getBucket(), id.getName(), copy.getGeneration())
                  .setIfGenerationMatch(replaced)
                  .setRestoreToken(copy.getRestoreToken())
                  .setProjection("noAcl")
                  .setFields("name"));
      return true;
    } catch (StorageException e) {
      if (e.getCode() == 404 || e.getCode() == 412) {
        return live(path).filter(now -> now.getGeneration() != replaced).isPresent();
      }
      throw explain(
          e,
          "restore " + path,
          "storage.objects.restore and storage.objects.create"
              + (replaced == 0 ? "" : " and storage.objects.delete"));
    }
  }

  private void list(
      String prefix, UnaryOperator<Storage.Objects.List> kind, Consumer<StorageObject> objects) {
    String bucket = RenewingFileIO.blob(prefix).getBucket();
    // A page can be empty and still be followed by others.
    String next = null;
    do {
      String token = next;
      Objects page =
          send(
              prefix,
              (api, id) ->
                  kind.apply(api.objects().list(bucket))
                      .setPrefix(id.getName())
                      .setPageToken(token)
                      .setFields("nextPageToken,items(" + FIELDS + ")"));
      Optional.ofNullable(page.getItems())
          .orElse(List.of())
          .forEach(object -> objects.accept(object.setBucket(bucket)));
      next = Strings.emptyToNull(page.getNextPageToken());
    } while (next != null);
  }

  private interface Call<T> {
    StorageRequest<T> on(Storage api, BlobId object) throws IOException;
  }

  /** Every call is safe to repeat, since a restore has a precondition. */
  private <T> T send(String path, Call<T> call) {
    BlobId id = RenewingFileIO.blob(path);
    WritePacer pacer = WritePacer.of(id.getBucket());
    try {
      StorageRequest<T> request = call.on(SharedClients.generated(io.client(path)), id);
      io.userProject().ifPresent(project -> request.set("userProject", project));
      Supplier<T> attempt = () -> execute(request);
      return request.getRequestMethod().equals("GET") ? pacer.read(attempt) : pacer.write(attempt);
    } catch (IOException e) {
      throw new StorageException(e);
    }
  }

  private static <T> T execute(StorageRequest<T> request) {
    Parallel.checkCancelled();
    try {
      return request.execute();
    } catch (IOException e) {
      throw new StorageException(e);
    }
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
}
