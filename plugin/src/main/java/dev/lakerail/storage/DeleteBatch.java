package dev.lakerail.storage;

import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpResponse;
import com.google.api.client.http.HttpResponseException;
import com.google.api.client.util.escape.PercentEscaper;
import com.google.api.services.storage.Storage;
import com.google.cloud.storage.BlobId;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One batch of deletes, written out as text. Google's batch client matches the answers to the
 * requests by position, so it could report the wrong file as deleted. It also takes ten times as
 * long.
 */
final class DeleteBatch {

  // No part can hold it, since an escaped name has no line break.
  private static final String BOUNDARY = "lakerail_batch";
  // A part's id, the rest of the part's headers, and the status line of the response inside it.
  private static final Pattern PART =
      Pattern.compile(
          "(?i)\\n"
              + "Content-ID: *<?response-(\\d{1,4})>?\\r"
              + "?\\n"
              + "(?:[^\\r"
              + "\\n"
              + "]+\\r"
              + "?\\n"
              + ")*\\r"
              + "?\\n"
              + "HTTP/[\\d.]+ (\\d{3})");
  private static final Pattern MESSAGE =
      Pattern.compile("\"message\": *\"((?:[^\"\\\\]++|\\\\.)*+)\"");
  private static final Answer DELETED = new Answer(204, "");
  private static final Answer UNANSWERED =
      new Answer(HttpStatus.NONE, "the batch's answer has no part for this file");
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.~");

  private DeleteBatch() {}

  /** Storage's answer for each object, in the order of {@code objects}. */
  static List<Answer> delete(Storage api, List<BlobId> objects, Optional<String> userProject) {
    Answer forAll;
    try {
      return answers(post(api, body(objects, userProject)), objects.size());
    } catch (HttpResponseException e) {
      forAll = new Answer(e.getStatusCode(), message(String.valueOf(e.getContent())));
    } catch (IOException | RuntimeException e) {
      forAll = new Answer(HttpStatus.of(e), String.valueOf(e.getMessage()));
    }
    return Collections.nCopies(objects.size(), forAll);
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

  private static String post(Storage api, String body) throws IOException {
    HttpResponse response =
        api.getRequestFactory()
            .buildPostRequest(
                new GenericUrl(api.getRootUrl() + "batch/storage/v1"),
                ByteArrayContent.fromString("multipart/mixed; boundary=" + BOUNDARY, body))
            .execute();
    try (InputStream in = response.getContent()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  /** Matches the parts to the requests by their Content-ID, which counts from 1. */
  static List<Answer> answers(String multipart, int count) {
    List<Answer> answers = new ArrayList<>(Collections.nCopies(count, UNANSWERED));
    Matcher part = PART.matcher(multipart);
    while (part.find()) {
      int index = Integer.parseInt(part.group(1)) - 1;
      int status = Integer.parseInt(part.group(2));
      int end = multipart.indexOf("\n--", part.end());
      if (index >= 0 && index < count && end >= 0) {
        // A file that is gone already is as good as deleted.
        boolean gone = status / 100 == 2 || status == 404;
        answers.set(
            index,
            gone ? DELETED : new Answer(status, message(multipart.substring(part.end(), end))));
      }
    }
    return answers;
  }

  private static String message(String response) {
    Matcher message = MESSAGE.matcher(response);
    return message.find() ? message.group(1) : "";
  }

  static final class Answer {
    final int status;
    final String message;

    private Answer(int status, String message) {
      this.status = status;
      this.message = message;
    }

    boolean isDeleted() {
      return status / 100 == 2;
    }
  }
}
