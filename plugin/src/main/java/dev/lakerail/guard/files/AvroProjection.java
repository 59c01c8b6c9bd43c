package dev.lakerail.guard.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.iceberg.avro.GenericAvroReader;
import org.apache.iceberg.avro.NameMappingDatumReader;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.shaded.org.apache.avro.NameValidator;
import org.apache.iceberg.shaded.org.apache.avro.Schema;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileConstants;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileStream;
import org.apache.iceberg.shaded.org.apache.avro.generic.IndexedRecord;
import org.apache.iceberg.shaded.org.apache.avro.io.DatumReader;
import org.apache.iceberg.shaded.org.apache.avro.io.Decoder;
import org.apache.iceberg.shaded.org.apache.avro.io.DecoderFactory;
import org.apache.iceberg.shaded.org.apache.avro.io.Encoder;
import org.apache.iceberg.shaded.org.apache.avro.io.EncoderFactory;

/**
 * Reads some fields of Avro files with Iceberg's reader, which it sets up once for each schema. For
 * a small manifest, the setting up costs many times as much as the reading. Thread-safe.
 */
final class AvroProjection {
  private static final byte[] EMPTY_SCHEMA = "\"null\"".getBytes(UTF_8);

  private final org.apache.iceberg.Schema projection;

  /** The readers that are not in use, by the text of the files' schema. */
  private final Cache<String, Queue<DatumReader<IndexedRecord>>> readers = JvmCaches.whileUsed(64);

  AvroProjection(org.apache.iceberg.Schema projection) {
    this.projection = projection;
  }

  /** The action must not keep a record, which is used again for the next. */
  void read(InputFile file, Consumer<IndexedRecord> action) {
    try (InputStream in = new BufferedInputStream(file.newStream())) {
      Map<String, byte[]> header = readHeader(in);
      String schema =
          new String(header.getOrDefault(DataFileConstants.SCHEMA, EMPTY_SCHEMA), UTF_8);
      Queue<DatumReader<IndexedRecord>> idle =
          readers.get(schema, unused -> new ConcurrentLinkedQueue<>());
      DatumReader<IndexedRecord> reader =
          Objects.requireNonNullElseGet(idle.poll(), () -> newReader(schema));
      byte[] codec =
          header.getOrDefault(
              DataFileConstants.CODEC, DataFileConstants.NULL_CODEC.getBytes(UTF_8));
      byte[] syncMarker = in.readNBytes(DataFileConstants.SYNC_SIZE);
      Blocks blocks = new Blocks(in, syncMarker);
      try (DataFileStream<IndexedRecord> records =
          new DataFileStream<>(
              new SequenceInputStream(headerWithoutSchema(codec, syncMarker), blocks), reader)) {
        for (IndexedRecord record = null; records.hasNext(); ) {
          record = records.next(record);
          action.accept(record);
        }
      }
      // Avro takes a block that is cut short for the end of the file.
      if (!Arrays.equals(blocks.lastBytes, syncMarker)) {
        throw new EOFException("the file is cut short");
      }
      idle.add(reader);
    } catch (IOException e) {
      Parallel.checkCancelled();
      throw new UncheckedIOException("Cannot read " + file.location() + ": " + Text.clause(e), e);
    }
  }

  /** Reads up to the sync marker that ends the header. */
  private static Map<String, byte[]> readHeader(InputStream in) throws IOException {
    if (!Arrays.equals(in.readNBytes(DataFileConstants.MAGIC.length), DataFileConstants.MAGIC)) {
      throw new IOException("Not an Avro data file");
    }
    Decoder decoder = DecoderFactory.get().directBinaryDecoder(in, null);
    Map<String, byte[]> header = new HashMap<>();
    for (long entries = decoder.readMapStart(); entries > 0; entries = decoder.mapNext()) {
      for (long i = 0; i < entries; i++) {
        header.put(decoder.readString(), decoder.readBytes(null).array());
      }
    }
    return header;
  }

  /** Avro parses the schema in a header, whether or not its reader needs it. */
  private static InputStream headerWithoutSchema(byte[] codec, byte[] syncMarker)
      throws IOException {
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    Encoder out = EncoderFactory.get().directBinaryEncoder(header, null);
    out.writeFixed(DataFileConstants.MAGIC);
    out.setItemCount(2);
    out.writeString(DataFileConstants.SCHEMA);
    out.writeBytes(EMPTY_SCHEMA);
    out.writeString(DataFileConstants.CODEC);
    out.writeBytes(codec);
    out.writeMapEnd();
    out.writeFixed(syncMarker);
    return new ByteArrayInputStream(header.toByteArray());
  }

  private DatumReader<IndexedRecord> newReader(String fileSchema) {
    GenericAvroReader<IndexedRecord> generic = GenericAvroReader.create(projection);
    // Iceberg would look for a class named like each record, through all of Spark's jars.
    generic.setClassLoader(ClassLoader.getPlatformClassLoader());
    DatumReader<IndexedRecord> reader =
        new NameMappingDatumReader<>(MappingUtil.create(projection), generic);
    reader.setSchema(
        new Schema.Parser(NameValidator.NO_VALIDATION)
            .setValidateDefaults(false)
            .parse(fileSchema));
    return new DatumReader<>() {
      @Override
      public void setSchema(Schema empty) {}

      @Override
      public IndexedRecord read(IndexedRecord reuse, Decoder in) throws IOException {
        return reader.read(reuse, in);
      }
    };
  }

  /** What follows a header. It remembers its last bytes, which in a whole file are the marker. */
  private static final class Blocks extends InputStream {
    final byte[] lastBytes;
    private final InputStream in;

    Blocks(InputStream in, byte[] syncMarker) {
      this.in = in;
      this.lastBytes = syncMarker.clone();
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      int fresh = Math.min(count, lastBytes.length);
      if (fresh > 0) {
        int kept = lastBytes.length - fresh;
        System.arraycopy(lastBytes, fresh, lastBytes, 0, kept);
        System.arraycopy(buffer, offset + count - fresh, lastBytes, kept, fresh);
      }
      return count;
    }
  }
}
