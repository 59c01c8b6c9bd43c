package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits MIME bodies. Parts are Latin-1 text, which keeps every byte as it is. */
final class Multipart {
  static final String CRLF = "\r\n";
  private static final Pattern BOUNDARY = Pattern.compile("boundary=\"?([^\";]+)");

  private Multipart() {}

  static List<String> parts(Request request) {
    Matcher boundary = BOUNDARY.matcher(request.header("Content-Type"));
    if (!boundary.find()) {
      throw new IllegalArgumentException("The Content-Type names no multipart boundary.");
    }
    String delimiter = CRLF + "--" + boundary.group(1);
    String text = CRLF + new String(request.body, ISO_8859_1);
    List<String> parts = new ArrayList<>();
    int start = text.indexOf(delimiter);
    while (start >= 0) {
      int end = text.indexOf(delimiter, start + delimiter.length());
      if (end >= 0) {
        parts.add(text.substring(start + delimiter.length(), end));
      }
      start = end;
    }
    return parts;
  }

  /**
   * The headers, which follow the first line: what is left of the delimiter's, or a request line.
   */
  static Map<String, String> headers(String message) {
    Map<String, String> headers = Wire.newHeaders();
    int end = message.indexOf(CRLF);
    while (end >= 0) {
      int start = end + CRLF.length();
      end = message.indexOf(CRLF, start);
      String line = message.substring(start, end < 0 ? message.length() : end);
      int colon = line.indexOf(':');
      if (colon < 0) {
        break;
      }
      headers.put(line.substring(0, colon), line.substring(colon + 1).trim());
    }
    return headers;
  }

  static String body(String message) {
    int blank = message.indexOf(CRLF + CRLF);
    return blank < 0 ? "" : message.substring(blank + 2 * CRLF.length());
  }
}
