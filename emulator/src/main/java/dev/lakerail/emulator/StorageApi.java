package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Cloud Storage's JSON API, as documented. {@code fields} is ignored: replies have every field. */
final class StorageApi {
  private static final int MAX_PAGE = 1000;
  private static final Pattern RANGE = Pattern.compile("bytes=(\\d*)-(\\d*)");

  private final StorageAccess access;
  private final Uploads uploads;

  StorageApi(Emulator emulator) {
    this.access = new StorageAccess(emulator);
    this.uploads = new Uploads(emulator, access);
  }

  Reply serve(Request request) {
    switch (request.call()) {
      case GET_BUCKET:
        return bucket(request);
      case LIST_OBJECTS:
        return list(request);
      case GET_OBJECT:
        return Reply.ok(
            existing(request, access.check(request, StorageAccess.GET))
                .describe(request.bucket, request.objectName));
      case READ_OBJECT:
        return read(request);
      case START_UPLOAD:
        return uploads.start(request);
      case WRITE_OBJECT:
        return uploads.write(request);
      case COPY_OBJECT:
        return copy(request);
      case MOVE_OBJECT:
        return move(request);
      case DELETE_OBJECT:
        return delete(request);
      default:
        // Not 501, which Google's clients retry for minutes.
        throw ApiError.storage(
            400,
            "notImplemented",
            "The emulator does not support " + request.method() + " " + request.path());
    }
  }

  /** Simplified: whoever may list a bucket may also get it. */
  private Reply bucket(Request request) {
    Bucket bucket = access.check(request, StorageAccess.LIST);
    if (request.path().endsWith("/storageLayout")) {
      return Reply.ok(Map.of("kind", "storage#storageLayout", "bucket", bucket.name));
    }
    String created = Instant.EPOCH.toString();
    return Reply.ok(
        Map.of(
            "kind",
            "storage#bucket",
            "name",
            bucket.name,
            "projectNumber",
            bucket.project.number(),
            "location",
            "US",
            "storageClass",
            "STANDARD",
            "timeCreated",
            created,
            "updated",
            created));
  }

  private Reply list(Request request) {
    Bucket bucket = access.check(request, StorageAccess.LIST);
    String prefix = request.objectName;
    String delimiter = request.query("delimiter");
    int limit =
        request.query("maxResults").isEmpty()
            ? MAX_PAGE
            : Math.max(1, Math.min(MAX_PAGE, Integer.parseInt(request.query("maxResults"))));
    String resumeAt = new String(Base64.getUrlDecoder().decode(request.query("pageToken")), UTF_8);
    ObjectNode page = Wire.object().put("kind", "storage#objects");
    Map.Entry<String, Blob> next =
        bucket.objects.ceilingEntry(
            Collections.max(List.of(prefix, resumeAt, request.query("startOffset"))));
    for (int listed = 0; next != null && isListed(request, next.getKey()); listed++) {
      String name = next.getKey();
      if (listed == limit) {
        page.put("nextPageToken", Base64.getUrlEncoder().encodeToString(name.getBytes(UTF_8)));
        break;
      }
      int cut = delimiter.isEmpty() ? -1 : name.indexOf(delimiter, prefix.length());
      String folder = cut < 0 ? "" : name.substring(0, cut + delimiter.length());
      if (cut < 0
          || (name.equals(folder) && request.query("includeTrailingDelimiter").equals("true"))) {
        page.withArray("items").add(next.getValue().describe(bucket.name, name));
      }
      if (cut >= 0) {
        page.withArray("prefixes").add(folder);
      }
      next = bucket.objects.higherEntry(cut < 0 ? name : folder + Character.MAX_VALUE);
    }
    return Reply.ok(page);
  }

  private static boolean isListed(Request request, String name) {
    String end = request.query("endOffset");
    return name.startsWith(request.objectName) && (end.isEmpty() || name.compareTo(end) < 0);
  }

  private Reply read(Request request) {
    Blob blob = existing(request, access.check(request, StorageAccess.GET));
    int size = blob.content.length;
    Reply reply = new Reply(200, ByteBuffer.wrap(blob.content));
    Matcher range = RANGE.matcher(request.header("Range"));
    if (range.matches()) {
      boolean suffix = range.group(1).isEmpty();
      long first =
          suffix
              ? Math.max(0, size - Long.parseLong(range.group(2)))
              : Long.parseLong(range.group(1));
      long last =
          suffix || range.group(2).isEmpty()
              ? size - 1
              : Math.min(size - 1, Long.parseLong(range.group(2)));
      if (first > last) {
        throw ApiError.storage(416, "The requested range cannot be satisfied.");
      }
      reply =
          new Reply(206, ByteBuffer.wrap(blob.content, (int) first, (int) (last - first + 1)))
              .header("Content-Range", "bytes " + first + "-" + last + "/" + size);
    }
    return reply
        .header("Content-Type", "application/octet-stream")
        .header("x-goog-generation", Long.toString(blob.generation))
        .header("x-goog-stored-content-length", Integer.toString(size))
        .header("x-goog-stored-content-encoding", "identity");
  }

  private Reply copy(Request request) {
    Blob source = source(request);
    String[] segments = StorageRoutes.segments(request);
    String name = Wire.decodePath(segments[7]);
    Bucket target = access.check(request, StorageAccess.CREATE, segments[5], name);
    ObjectNode copy =
        uploads.store(
            target, name, source.content, source.attributes, request.query("ifGenerationMatch"));
    if (segments[3].equals("copyTo")) {
      return Reply.ok(copy);
    }
    String size = Integer.toString(source.content.length);
    return Reply.ok(
        Map.of(
            "kind",
            "storage#rewriteResponse",
            "done",
            true,
            "objectSize",
            size,
            "totalBytesRewritten",
            size,
            "resource",
            copy));
  }

  private Reply move(Request request) {
    Blob source = source(request);
    access.check(request, StorageAccess.DELETE).checkNotRetained(request.objectName);
    String name = Wire.decodePath(StorageRoutes.segments(request)[5]);
    Bucket bucket = access.check(request, StorageAccess.CREATE, request.bucket, name);
    ObjectNode moved =
        uploads.store(
            bucket, name, source.content, source.attributes, request.query("ifGenerationMatch"));
    bucket.objects.remove(request.objectName, source);
    return Reply.ok(moved);
  }

  private Blob source(Request request) {
    Blob source = access.check(request, StorageAccess.GET).objects.get(request.objectName);
    if (source == null) {
      throw missing(request);
    }
    checkGeneration(request.query("ifSourceGenerationMatch"), source);
    return source;
  }

  private Reply delete(Request request) {
    Bucket bucket = access.check(request, StorageAccess.DELETE);
    Blob blob = existing(request, bucket);
    bucket.checkNotRetained(request.objectName);
    if (!bucket.objects.remove(request.objectName, blob)) {
      throw missing(request);
    }
    return Reply.empty(204);
  }

  private static Blob existing(Request request, Bucket bucket) {
    Blob blob = bucket.objects.get(request.objectName);
    String generation = request.query("generation");
    if (blob == null || (!generation.isEmpty() && Long.parseLong(generation) != blob.generation)) {
      throw missing(request);
    }
    checkGeneration(request.query("ifGenerationMatch"), blob);
    return blob;
  }

  /** Generation 0 stands for no object. */
  static void checkGeneration(String expected, @Nullable Blob blob) {
    if (!expected.isEmpty() && Long.parseLong(expected) != (blob == null ? 0 : blob.generation)) {
      throw ApiError.storage(412, "At least one of the pre-conditions you specified did not hold.");
    }
  }

  private static ApiError missing(Request request) {
    return ApiError.storage(404, "No such object: " + request.bucket + "/" + request.objectName);
  }
}
