package dev.lakerail.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.testing.Lake;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listings that take several pages, or that storage answers badly. */
class ListingsIT {
  @AutoClose private final Lake lake = Lake.endUser();
  private final EmulatedCatalog service = lake.service();
  private final String folder = service.defaultLocation() + "/data/";
  private final RenewingFileIO io = CallerStorage.open(lake.lakerail());

  @Test
  void givesWhatGooglesClientGives() {
    for (int i = 0; i < 1001; i++) {
      Lake.emulator().storage().put(folder + "a \"+%é=" + i, new byte[i % 3]);
    }
    List<String> expected = new ArrayList<>();
    io.client(folder)
        .list(RenewingFileIO.blob(folder).getBucket())
        .iterateAll()
        .forEach(
            blob ->
                expected.add(
                    List.of(
                            blob.getBlobId().toGsUtilUri(),
                            blob.getSize(),
                            blob.getCreateTimeOffsetDateTime().toInstant().toEpochMilli())
                        .toString()));

    assertThat(list())
        .hasSize(1001)
        .map(file -> List.of(file.location(), file.size(), file.createdAtMillis()).toString())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"items\": [", "<html>"})
  void brokenAnswerIsNotTakenForAnEmptyFolder(String answer) {
    Lake.emulator().storage().put(folder + "a", new byte[1]);
    service.when(Call.LIST_OBJECTS).times(1).rewrite(whole -> answer);

    assertThat(list()).map(FileInfo::location).containsExactly(folder + "a");
  }

  @Test
  void serverErrorIsRetriedAndDenialIsNot() {
    Lake.emulator().storage().put(folder + "a", new byte[1]);
    service.when(Call.LIST_OBJECTS).times(1).answer(503);
    assertThat(list()).hasSize(1);

    service.when(Call.LIST_OBJECTS).times(1).answer(403);
    assertThatThrownBy(() -> list()).hasMessageContaining("LAKERAIL_STORAGE_DENIED");
  }

  @Test
  void emptyPageTokenEndsTheListing() {
    serveOneFileWithAnEmptyPageToken();

    assertThat(list()).map(FileInfo::location).containsExactly(folder + "a");
  }

  @Test
  void emptyPageTokenEndsARecoverysListingToo() {
    serveOneFileWithAnEmptyPageToken();
    List<String> found = new ArrayList<>();

    io.softDeletes().listLive(folder, "**", object -> found.add(SoftDeletes.path(object)));

    assertThat(found).containsExactly(folder + "a");
  }

  @Test
  void objectOfUnknownAgeDoesNotLookOld() {
    Lake.emulator().storage().put(folder + "a", new byte[1]);
    service.when(Call.LIST_OBJECTS).rewrite(whole -> whole.replace("timeCreated", "other"));

    assertThat(list()).map(FileInfo::createdAtMillis).containsExactly(Long.MAX_VALUE);
  }

  private void serveOneFileWithAnEmptyPageToken() {
    Lake.emulator().storage().put(folder + "a", new byte[1]);
    service
        .when(Call.LIST_OBJECTS)
        .times(1)
        .rewrite(whole -> "{\"nextPageToken\":\"\"," + whole.substring(1));
  }

  private List<FileInfo> list() {
    return StreamSupport.stream(io.listPrefix(folder).spliterator(), false)
        .collect(Collectors.toList());
  }
}
