package dev.lakerail.guard.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class ManifestFormatsTest {
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.optional(1, "day", Types.IntegerType.get()),
          Types.NestedField.optional(2, "city", Types.StringType.get()));
  private static final List<PartitionSpec> SPECS =
      List.of(
          PartitionSpec.unpartitioned(),
          PartitionSpec.builderFor(SCHEMA).identity("day").build(),
          PartitionSpec.builderFor(SCHEMA).identity("city").identity("day").build());

  private final InMemoryFileIO io = new InMemoryFileIO();

  @Test
  void manifestsOfEveryFormatAndSpecAreReadAsIcebergWroteThemOnManyThreads() throws IOException {
    List<ManifestFile> manifests = new ArrayList<>();
    for (int format = 1; format <= MetadataFiles.NEWEST_FORMAT; format++) {
      for (PartitionSpec spec : SPECS) {
        for (int files : List.of(0, 1, 1_000)) {
          manifests.add(write(format, spec, files));
        }
      }
    }

    manifests.parallelStream()
        .forEach(
            manifest ->
                assertThat(read(manifest))
                    .isEqualTo(
                        IntStream.range(0, manifest.addedFilesCount())
                            .mapToObj(i -> dataFile(i) + " " + i)
                            .collect(Collectors.toList())));
  }

  /** Taken for a whole one, it would make orphans of the files that it no longer names. */
  @Test
  void manifestThatIsCutShortIsDamaged() throws IOException {
    ManifestFile manifest = write(2, SPECS.get(1), 5);
    byte[] whole;
    try (InputStream in = io.newInputFile(manifest.path()).newStream()) {
      whole = in.readAllBytes();
    }

    for (int length : List.of(0, 3, 100, whole.length - 60, whole.length - 16, whole.length - 1)) {
      io.addFile(manifest.path(), Arrays.copyOf(whole, length));
      assertThat(MetadataFiles.readManifest(io, listed(manifest), file -> {}))
          .as("%d of %d bytes", length, whole.length)
          .isEqualTo(Condition.DAMAGED);
    }

    io.addFile(manifest.path(), whole);
    assertThat(read(manifest)).hasSize(5);
  }

  @Test
  void manifestCountsOnlyWithTheLengthAndTheCountThatItsListGives() throws IOException {
    ManifestFile manifest = write(2, SPECS.get(0), 5);
    for (StoredManifest wrong :
        List.of(
            new StoredManifest(FileKind.MANIFEST, manifest.path(), manifest.length() + 1, 5),
            new StoredManifest(FileKind.MANIFEST, manifest.path(), 1L << 30, 5),
            new StoredManifest(FileKind.MANIFEST, manifest.path(), manifest.length(), 6))) {
      Set<String> files = new HashSet<>();
      assertThat(MetadataFiles.readManifest(io, wrong, file -> files.add(file.path)))
          .isEqualTo(Condition.DAMAGED);
      assertThat(files).hasSize(5);
    }
  }

  private List<String> read(ManifestFile manifest) {
    List<String> files = new ArrayList<>();
    assertThat(
            MetadataFiles.readManifest(
                io, listed(manifest), file -> files.add(file.path + " " + file.size)))
        .isEqualTo(Condition.WHOLE);
    return files;
  }

  private static StoredManifest listed(ManifestFile manifest) {
    return new StoredManifest(
        FileKind.MANIFEST, manifest.path(), manifest.length(), manifest.addedFilesCount());
  }

  private ManifestFile write(int format, PartitionSpec spec, int files) throws IOException {
    ManifestWriter<DataFile> writer =
        ManifestFiles.write(
            format, spec, io.newOutputFile("gs://b/t/metadata/" + UUID.randomUUID() + ".avro"), 1L);
    try (writer) {
      for (int i = 0; i < files; i++) {
        writer.add(
            DataFiles.builder(spec)
                .withPath(dataFile(i))
                .withFileSizeInBytes(i)
                .withRecordCount(1)
                .build());
      }
    }
    return writer.toManifestFile();
  }

  private static String dataFile(int i) {
    return "gs://b/t/data/" + i + ".parquet";
  }
}
