package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.FakeLake;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** RESTORE TABLE … FROM STORAGE, for files that are damaged, hard to tell, or gone for good. */
class RepairTest extends Accidents {
  @ParameterizedTest
  @CsvSource({
    "/data/a, 0",
    "/data/a, 4",
    "/data/a, 11",
    "-m0.avro, 0",
    "-m0.avro, 900",
    "/snap-, 0",
    "/snap-, 900"
  })
  void overwrittenFileGetsItsSoundCopyBackOnce(String part, int length) {
    String path = fileWith(part);
    byte[] sound = read(path);
    lake.storage.put(path, Arrays.copyOf(sound, length));

    assertThat((Long) lake.guard.restoreFromStorage(id("s.t"), false, true).get(2)).isEqualTo(1);
    assertThat(repair("s.t").get(2)).isEqualTo(1L);

    assertThat(read(path)).isEqualTo(sound);
    assertThat(repair("s.t").get(2)).isEqualTo(0L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/data/a", "-m0.avro", "/snap-", "/1-t.metadata.json"})
  void fileThatWasCutShortAndThenPurgedComesBackSound(String part) {
    Set<String> files = lake.files("s.t");
    String path = fileWith(part);
    byte[] sound = read(path);
    lake.storage.put(path, Arrays.copyOf(sound, 5));
    abandon("s.t");
    delete(files);

    undrop("s.t", null);

    assertThat(read(path)).isEqualTo(sound);
    assertThat(lake.files("s.t")).isEqualTo(files);
  }

  @Test
  void emptyFileIsSoundIfItsManifestSaysThatItIsEmpty() {
    String path = lake.storage.put(lake.data("s.t", "empty"));
    DataFile empty =
        DataFiles.builder(PartitionSpec.unpartitioned())
            .copy(lake.dataFile(path))
            .withFileSizeInBytes(0)
            .build();
    lake.table("s.t").newFastAppend().appendFile(empty).commit();
    delete(List.of(path));

    assertThat(repair("s.t").get(2)).isEqualTo(1L);
  }

  @Test
  void fileThatAnotherClientRepairsMeanwhileIsNotReplaced() {
    String path = lake.data("s.t", "a");
    lake.storage.put(path);
    byte[] backup = "0123456789".getBytes(StandardCharsets.UTF_8);
    lake.calls.before("restore ", () -> lake.storage.put(path, backup));

    repair("s.t");

    assertThat(read(path)).isEqualTo(backup);
  }

  @Test
  void importedFileThatItsOwnerHasRewrittenIsReplacedOnlyOnceItIsDeleted() {
    String imported = lake.append("s.t", "gs://b/landing/part-0");
    lake.storage.put(imported, new byte[99]);

    assertThat(refusal("TABLE_UNREADABLE", () -> repair("s.t")))
        .contains(imported + ", which is damaged", "delete the file");

    delete(List.of(imported));
    repair("s.t");
    assertThat(read(imported)).hasSize(10);
  }

  @Test
  void damagedFileWithoutASoundCopyIsRefusedAndLeftAsItIs() {
    String list = fileWith("/snap-");
    byte[] cut = Arrays.copyOf(read(list), 900);
    lake.storage.put(list, cut);
    lake.storage.expireSoftDeleted("");
    lake.storage.put(list, cut);

    assertThat(refusal("TABLE_UNREADABLE", () -> repair("s.t")))
        .contains(list + ", which is damaged");
  }

  @Test
  void ownMetadataFileComesBackBesideTheLaterOnesOfASecondCatalog() {
    String own = current("s.t");
    String later = writeFromASecondCatalog();
    delete(List.of(own));
    assertThat(repair("s.t")).contains(own, 1L);

    delete(List.of(own, later));
    assertThat(repair("s.t")).contains(own);
  }

  @Test
  void tableThatLakerailRenamedIsFoundByItsName() {
    String file = current("s.t");
    lake.drop("s.t");
    lake.guard.undrop(id("s.t"), null, id("o.u"));
    delete(List.of(file));

    assertThat(repair("o.u")).contains(file);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void metadataFileThatIsGoneForGoodLeadsToTheNewestOwnSurvivor(boolean secondCatalog) {
    purge("s.t");
    String survivor = create("s.t", "a");
    String gone = append("s.t", "b");
    if (secondCatalog) {
      writeFromASecondCatalog();
    }
    delete(List.of(gone));
    lake.storage.expireSoftDeleted(gone);

    String id = idIn(refusal("TABLE_UNREADABLE", () -> repair("s.t")), survivor);

    lake.drop("s.t");
    assertThat(undrop("s.t", id)).contains(survivor);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/data/a", "-m0.avro"})
  void skipMissingLeavesOutWhatIsGoneAfterBringingBackTheRest(String part) {
    String gone = fileWith(part);
    String kept = lake.append("s.t", "b");
    delete(List.of(gone, kept));
    lake.storage.expireSoftDeleted(gone);
    lake.forgetCalls();
    assertThat(lake.guard.restoreFromStorage(id("s.t"), true, true).get(4))
        .asString()
        .contains("would leave out", "1 row");
    assertThat(lake.calls.changes()).isEmpty();
    assertThatThrownBy(() -> repair("s.t"))
        .hasMessageEndingWith(
            "at the cost of 1 row, run: RESTORE TABLE lake.s.t FROM STORAGE SKIP MISSING");

    List<Object> row = lake.guard.restoreFromStorage(id("s.t"), true, false);

    assertThat(row.get(1)).isEqualTo(current("s.t"));
    assertThat(row.get(4)).asString().contains("Left out", gone, "1 row");
    assertThat(lake.table("s.t").newScan().planFiles())
        .extracting(task -> task.file().location())
        .containsExactly(kept);
    lake.forgetCalls();
    lake.guard.restoreFromStorage(id("s.t"), true, false);
    assertThat(lake.calls.changes()).isEmpty();
  }

  private String writeFromASecondCatalog() {
    FakeLake dev = lake.secondCatalog();
    dev.register("dev.copy", current("s.t"));
    tick();
    dev.append("dev.copy", "theirs");
    return dev.metadata("dev.copy").metadataFileLocation();
  }

  private String fileWith(String part) {
    return Iterables.getOnlyElement(Sets.filter(lake.files("s.t"), path -> path.contains(part)));
  }

  private byte[] read(String path) {
    try (InputStream in = lake.storage.newInputFile(path).newStream()) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
