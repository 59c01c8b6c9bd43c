package dev.lakerail.histories;

import dev.lakerail.histories.Manifests.Manifest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Caffeine;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileReader;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileWriter;
import org.apache.iceberg.shaded.org.apache.avro.file.SeekableByteArrayInput;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumWriter;

/**
 * The bytes of manifests and manifest lists. Each entry has an Avro block of its own, so that a
 * small file can be cut as a large one can, and still be valid Avro.
 */
final class AvroFiles {
  private static final PartitionSpec SPEC = PartitionSpec.unpartitioned();

  /** Avro ends the header and each block with the same marker of this length. */
  private static final int MARKER_BYTES = 16;

  /** Paths repeat from one history to the next, so most files need not be encoded again. */
  private static final Cache<List<Object>, byte[]> ENCODED =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(20_000).build();

  private AvroFiles() {}

  static byte[] manifest(Manifest manifest) {
    return cached(key(manifest), () -> encode(manifest));
  }

  static byte[] list(List<Manifest> manifests) {
    List<Object> key = manifests.stream().map(AvroFiles::key).collect(Collectors.toList());
    return cached(key, () -> encodeList(manifests));
  }

  /** Reads the emulator's objects directly. */
  @SuppressWarnings("serial")
  static FileIO storage() {
    return new InMemoryFileIO() {
      @Override
      public InputFile newInputFile(String path) {
        return new InMemoryInputFile(path, Model.STORAGE.read(path));
      }
    };
  }

  static Manifest read(ManifestFile listed) {
    List<String> live = new ArrayList<>();
    FileIO io = storage();
    try (ManifestReader<?> reader =
        listed.content() == ManifestContent.DATA
            ? ManifestFiles.read(listed, io, Map.of(0, SPEC))
            : ManifestFiles.readDeleteManifest(listed, io, Map.of(0, SPEC))) {
      reader.forEach(file -> live.add(file.location()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Manifest manifest =
        new Manifest(
            listed.path(),
            listed.snapshotId(),
            listed.sequenceNumber(),
            listed.content(),
            live,
            List.of());
    manifest.listed = listed;
    return manifest;
  }

  /** Where the header ends, and then where each entry does. */
  static List<Integer> boundaries(byte[] file) {
    List<Integer> ends = new ArrayList<>();
    for (int end = MARKER_BYTES; end <= file.length; end++) {
      if (Arrays.equals(
          file, end - MARKER_BYTES, end, file, file.length - MARKER_BYTES, file.length)) {
        ends.add(end);
      }
    }
    return ends;
  }

  private static List<Object> key(Manifest manifest) {
    return List.of(
        manifest.path,
        manifest.snapshotId,
        manifest.sequenceNumber,
        manifest.content,
        manifest.added,
        manifest.removed);
  }

  /** Not the cache's own loading, since a list looks up its manifests. */
  private static byte[] cached(List<Object> key, Supplier<byte[]> encoder) {
    byte[] bytes = ENCODED.getIfPresent(key);
    if (bytes == null) {
      bytes = withABlockForEachEntry(encoder.get());
      ENCODED.put(key, bytes);
    }
    return bytes;
  }

  private static byte[] encode(Manifest manifest) {
    InMemoryOutputFile file = new InMemoryOutputFile("manifest.avro");
    try {
      if (manifest.content == ManifestContent.DATA) {
        try (ManifestWriter<DataFile> writer =
            ManifestFiles.write(2, SPEC, file, manifest.snapshotId)) {
          manifest.added.forEach(path -> writer.add(dataFile(path)));
          manifest.removed.forEach(path -> writer.delete(dataFile(path), 1, 1L));
        }
      } else {
        try (ManifestWriter<DeleteFile> writer =
            ManifestFiles.writeDeleteManifest(2, SPEC, file, manifest.snapshotId)) {
          manifest.added.forEach(path -> writer.add(deleteFile(path)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file.toByteArray();
  }

  private static DataFile dataFile(String path) {
    return DataFiles.builder(SPEC)
        .withPath(path)
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(StockClient.DATA.length)
        .withRecordCount(1)
        .build();
  }

  private static DeleteFile deleteFile(String path) {
    return FileMetadata.deleteFileBuilder(SPEC)
        .ofPositionDeletes()
        .withPath(path)
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(StockClient.DATA.length)
        .withRecordCount(1)
        .build();
  }

  /** Iceberg's own writer of manifest lists is not public. */
  private static byte[] encodeList(List<Manifest> manifests) {
    InMemoryOutputFile file = new InMemoryOutputFile("list.avro");
    try (FileAppender<Record> rows =
        Avro.write(file)
            .schema(ManifestFile.schema())
            .named("manifest_file")
            .createWriterFunc(DataWriter::create)
            .build()) {
      for (Manifest manifest : manifests) {
        ManifestFile listed = manifest.listed;
        Record row = GenericRecord.create(ManifestFile.schema());
        row.setField("manifest_path", manifest.path);
        row.setField(
            "manifest_length", listed == null ? manifest(manifest).length : listed.length());
        row.setField("partition_spec_id", 0);
        row.setField("content", manifest.content.id());
        row.setField("sequence_number", manifest.sequenceNumber);
        row.setField(
            "min_sequence_number",
            listed == null ? manifest.sequenceNumber : listed.minSequenceNumber());
        row.setField("added_snapshot_id", manifest.snapshotId);
        int existing = listed == null ? 0 : listed.existingFilesCount();
        int deleted = listed == null ? manifest.removed.size() : listed.deletedFilesCount();
        Map.of("added", manifest.added.size() - existing, "existing", existing, "deleted", deleted)
            .forEach(
                (status, count) -> {
                  row.setField(status + "_files_count", count);
                  row.setField(status + "_rows_count", (long) count);
                });
        rows.add(row);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file.toByteArray();
  }

  private static byte[] withABlockForEachEntry(byte[] file) {
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    try (DataFileReader<Object> entries =
            new DataFileReader<>(new SeekableByteArrayInput(file), new GenericDatumReader<>());
        DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      entries.getMetaKeys().stream()
          .filter(key -> !DataFileWriter.isReservedMeta(key))
          .forEach(key -> writer.setMeta(key, entries.getMeta(key)));
      writer.create(entries.getSchema(), copy);
      for (Object entry : entries) {
        writer.append(entry);
        writer.sync();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return copy.toByteArray();
  }
}
