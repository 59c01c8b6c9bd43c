package dev.lakerail.guard.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetadataFilesTest {
  private final FakeLake lake = FakeLake.withTwoTables();

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void readsTheSameFilesAsIceberg(int format) throws IOException {
    Table table = lake.table("s.t");
    table.updateProperties().set(TableProperties.FORMAT_VERSION, Integer.toString(format)).commit();
    String kept = lake.append("s.t", "kept");
    FileMetadata.Builder positions =
        deletes("positions", format == 3 ? "puffin" : "parquet").ofPositionDeletes();
    if (format == 3) {
      positions.withReferencedDataFile(kept).withContentOffset(4).withContentSizeInBytes(6);
    }
    table
        .newRowDelta()
        .addDeletes(positions.build())
        .addDeletes(deletes("equality", "parquet").ofEqualityDeletes(1).build())
        .commit();
    table.newDelete().deleteFile(lake.data("s.t", "a")).commit();
    Set<FileKind> kinds = new HashSet<>();

    for (Snapshot snapshot : table.snapshots()) {
      List<StoredManifest> read = new ArrayList<>();
      MetadataFiles.readList(lake.storage, StoredManifest.listOf(snapshot), read::add, list -> {});
      List<ManifestFile> manifests = snapshot.allManifests(lake.storage);
      assertThat(Lists.transform(read, manifest -> manifest.path + " " + manifest.size))
          .isEqualTo(
              Lists.transform(manifests, manifest -> manifest.path() + " " + manifest.length()));

      for (int i = 0; i < manifests.size(); i++) {
        List<String> files = new ArrayList<>();
        MetadataFiles.readManifest(
            lake.storage,
            read.get(i),
            file -> {
              files.add(file.kind + " " + file.path + " " + file.size);
              kinds.add(file.kind);
            });
        assertThat(files)
            .isEqualTo(readByIceberg(manifests.get(i), table))
            .hasSize((int) read.get(i).fileCount);
      }
    }
    assertThat(lake.metadata("s.t").formatVersion()).isEqualTo(format);
    assertThat(kinds)
        .containsExactlyInAnyOrder(
            FileKind.DATA, FileKind.POSITION_DELETES, FileKind.EQUALITY_DELETES);
  }

  @Test
  void purgeFindsStatisticsAndMetadataFilesThatHaveLeftTheLog() {
    Table table = lake.table("s.t");
    table.updateProperties().set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1").commit();
    String statistics = lake.storage.put(lake.folder("s.t") + "metadata/1.stats");
    table
        .updateStatistics()
        .setStatistics(
            new GenericStatisticsFile(
                table.currentSnapshot().snapshotId(), statistics, 1, 1, List.of()))
        .commit();
    table.updateProperties().set("owner", "etl").commit();

    assertThat(new TableFiles(lake.context()).toPurge(lake.metadata("s.t"), lake.storage))
        .extracting(file -> file.path)
        .containsExactlyInAnyOrderElementsOf(lake.files("s.t"));
  }

  @Test
  void missingFileIsAnAnswerAndAnUnreadableOneIsAFailure() {
    FileIO io = lake.service.callerStorage();
    List<StoredFile> files = new ArrayList<>();
    assertThat(MetadataFiles.metadata(io, "gs://b/gone")).isEmpty();
    for (long size : List.of(10L, 1L << 30)) {
      StoredManifest gone = new StoredManifest(FileKind.MANIFEST, "gs://b/gone", size, 1);
      assertThat(MetadataFiles.readList(io, gone, files::add, files::add))
          .isEqualTo(Condition.MISSING);
      assertThat(MetadataFiles.readManifest(io, gone, files::add)).isEqualTo(Condition.MISSING);
    }

    StoredManifest list = StoredManifest.listOf(lake.metadata("s.t").currentSnapshot());
    Fault.UNAVAILABLE.injectAt(lake.calls, "get ");
    assertThatThrownBy(() -> MetadataFiles.readList(io, list, files::add, files::add))
        .hasMessageContainingAll(list.path, "outage");
  }

  @Test
  void tableOfALaterFormatIsNotReadAsIfItWereUnderstood() {
    lake.table("o.other").updateProperties().set(TableProperties.FORMAT_VERSION, "4").commit();

    assertThatThrownBy(() -> MetadataFiles.manifestLists(lake.metadata("o.other")))
        .hasMessageContaining("format 4");
    lake.purge("s.t");
    lake.purge("o.other");
    assertThat(lake.trash()).containsExactly("o.other deferred", "s.t deferred");
  }

  private FileMetadata.Builder deletes(String name, String format) {
    return FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
        .withPath(lake.data("s.t", name))
        .withFormat(format)
        .withFileSizeInBytes(100 + name.length())
        .withRecordCount(1);
  }

  private List<String> readByIceberg(ManifestFile manifest, Table table) throws IOException {
    List<String> files = new ArrayList<>();
    try (CloseableIterable<? extends ContentFile<?>> entries =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, lake.storage, table.specs())
            : ManifestFiles.readDeleteManifest(manifest, lake.storage, table.specs())) {
      for (ContentFile<?> file : entries) {
        files.add(file.content() + " " + file.location() + " " + file.fileSizeInBytes());
      }
    }
    return files;
  }
}
