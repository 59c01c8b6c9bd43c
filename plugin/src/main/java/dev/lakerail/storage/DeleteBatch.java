package dev.lakerail.storage;

import com.google.cloud.storage.BlobId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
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
  private static final Answer DELETED = new Answer(204, "");
  private static final Answer UNANSWERED =
      new Answer(HttpStatus.NONE, "the batch's answer has no part for this file");

  private DeleteBatch() {}

  /** Storage's answer for each object, in the order of {@code objects}. */
  static List<Answer> delete(PooledRequests requests, List<BlobId> objects) {
    try {
      return answers(
          requests.batch("multipart/mixed; boundary=" + BOUNDARY, body(requests, objects)),
          objects.size());
    } catch (RuntimeException e) {
      return Collections.nCopies(
          objects.size(), new Answer(HttpStatus.of(e), String.valueOf(e.getMessage())));
    }
  }

  private static String body(PooledRequests requests, List<BlobId> objects) {
    StringBuilder body = new StringBuilder(objects.size() * 300);
    int id = 0;
    for (BlobId object : objects) {
      body.append("--" + BOUNDARY + "\r\nContent-Type: application/http\r\nContent-ID: <")
          .append(++id)
          .append(">\r\n\r\nDELETE /")
          .append(requests.objectPath(object, Map.of()))
          .append(" HTTP/1.1\r\n\r\n\r\n");
    }
    return body.append("--" + BOUNDARY + "--\r\n").toString();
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
    return PooledRequests.message(response).orElse("");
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
