package dev.lakerail.emulator;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** One generation of an object. Its content is never changed, so objects may share it. */
final class Blob {
  final byte[] content;
  final long createdMillis;
  final long generation;

  /** The content type and custom metadata that its upload gave. */
  final @Nullable ObjectNode attributes;

  Blob(byte[] content, long createdMillis, long generation, @Nullable ObjectNode attributes) {
    this.content = content;
    this.createdMillis = createdMillis;
    this.generation = generation;
    this.attributes = attributes;
  }

  ObjectNode describe(String bucket, String name) {
    CRC32C checksum = new CRC32C();
    checksum.update(content);
    String created = Instant.ofEpochMilli(createdMillis).toString();
    ObjectNode json =
        Wire.object()
            .put("kind", "storage#object")
            .put("bucket", bucket)
            .put("name", name)
            .put("size", Integer.toString(content.length))
            .put("generation", Long.toString(generation))
            .put("metageneration", "1")
            .put("contentType", "application/octet-stream")
            .put("crc32c", ByteBuffer.allocate(4).putInt((int) checksum.getValue()).array())
            .put("timeCreated", created)
            .put("updated", created);
    return attributes == null ? json : json.setAll(attributes);
  }
}
