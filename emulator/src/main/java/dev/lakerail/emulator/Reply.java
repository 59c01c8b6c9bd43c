package dev.lakerail.emulator;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/** An HTTP answer. */
final class Reply {
  /** No answer: the connection is cut. */
  static final Reply CUT = empty(0);

  final int status;
  final Map<String, String> headers = new LinkedHashMap<>();
  final ByteBuffer body;

  Reply(int status, ByteBuffer body) {
    this.status = status;
    this.body = body;
  }

  static Reply empty(int status) {
    return new Reply(status, ByteBuffer.allocate(0));
  }

  static Reply of(int status, String contentType, byte[] body) {
    return new Reply(status, ByteBuffer.wrap(body)).header("Content-Type", contentType);
  }

  static Reply json(int status, byte[] body) {
    return of(status, "application/json; charset=UTF-8", body);
  }

  static Reply ok(Object value) {
    return json(200, Wire.bytes(value));
  }

  Reply header(String name, String value) {
    headers.put(name, value);
    return this;
  }
}
