package dev.lakerail.storage;

import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpResponse;
import com.google.api.client.http.HttpResponseException;
import com.google.api.client.util.escape.PercentEscaper;
import com.google.cloud.http.HttpTransportOptions;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.rest.RESTUtil;

/**
 * One batch of deletes, written out as text. Google's batch client builds a whole request object
 * for each part and serializes it twice, which is two thirds of the work of a large purge.
 */
final class QuickBatch {

  // No part can hold it, since an escaped name has no line break.
  private static final String BOUNDARY = "lakerail_batch";
  private static final String STATUS_LINE = "\nHTTP/1.1 ";
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.~");

  private QuickBatch() {}

  /** The HTTP status of each object's delete, in order. */
  static List<Integer> delete(
      StorageOptions client, List<BlobId> objects, Optional<String> userProject) {
    int common = HttpStatus.NONE;
    try {
      List<Integer> statuses = statuses(post(client, body(objects, userProject)));
      if (statuses.size() == objects.size()) {
        return statuses;
      }
    } catch (HttpResponseException e) {
      common = e.getStatusCode();
    } catch (IOException | RuntimeException e) {
      common = HttpStatus.of(e);
    }
    return Collections.nCopies(objects.size(), common);
  }

  private static String body(List<BlobId> objects, Optional<String> userProject) {
    String query = userProject.map(project -> "?userProject=" + ESCAPER.escape(project)).orElse("");
    StringBuilder body = new StringBuilder(objects.size() * 300);
    int id = 0;
    for (BlobId object : objects) {
      body.append("--" + BOUNDARY + "\r\nContent-Type: application/http\r\nContent-ID: <")
          .append(++id)
          .append(">\r\n\r\nDELETE /storage/v1/b/")
          .append(ESCAPER.escape(object.getBucket()))
          .append("/o/")
          .append(ESCAPER.escape(object.getName()))
          .append(query)
          .append(" HTTP/1.1\r\n\r\n\r\n");
    }
    return body.append("--" + BOUNDARY + "--\r\n").toString();
  }

  private static String post(StorageOptions client, String body) throws IOException {
    HttpTransportOptions http = (HttpTransportOptions) client.getTransportOptions();
    HttpResponse response =
        http.getHttpTransportFactory()
            .create()
            .createRequestFactory(http.getHttpRequestInitializer(client))
            .buildPostRequest(
                new GenericUrl(
                    RESTUtil.stripTrailingSlash(client.getResolvedApiaryHost("storage"))
                        + "/batch/storage/v1"),
                ByteArrayContent.fromString("multipart/mixed; boundary=" + BOUNDARY, body))
            .execute();
    try (InputStream in = response.getContent()) {
      return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
  }

  private static List<Integer> statuses(String answer) {
    List<Integer> statuses = new ArrayList<>();
    for (int at = answer.indexOf(STATUS_LINE); at >= 0; at = answer.indexOf(STATUS_LINE, at)) {
      at += STATUS_LINE.length();
      statuses.add(Integer.parseInt(answer, at, at + 3, 10));
    }
    return statuses;
  }
}
