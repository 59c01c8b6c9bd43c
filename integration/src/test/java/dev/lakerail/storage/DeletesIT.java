package dev.lakerail.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.testing.Lake;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deletes and uploads on a bucket that throttles, or answers out of order. */
class DeletesIT {
  @AutoClose private final Lake lake = Lake.endUser();
  private final EmulatedCatalog service = lake.service();
  private final FileIO io = CallerStorage.open(lake.lakerail());

  @Test
  void failureIsReportedForItsOwnFileWhenAnswersAreReordered() throws InterruptedException {
    Lake.emulator().storage().settings(service.defaultLocation()).reordersBatches(true);
    List<String> files = files(3);
    Lake.emulator().storage().retain(files.get(0));

    Map<String, CheckedDeletes.Failure> failures = CheckedDeletes.delete(io, files);

    assertThat(failures).containsOnlyKeys(files.get(0));
    assertThat(failures.get(files.get(0))).asString().contains("HTTP 403", "retention");
    assertThat(service.objects()).containsOnlyKeys(files.get(0));
  }

  @Test
  void throttledDeletesGoOnWhileTheBucketMakesProgress() throws InterruptedException {
    List<String> files = files(8);
    // Each batch deletes only one file, so the last is refused seven times.
    service
        .when(
            request ->
                request.is(Call.DELETE_OBJECT)
                    && !request
                        .object()
                        .equals(files.get(Math.min(7, service.requests(Call.BATCH).size() - 1))))
        .answer(429);

    assertThat(CheckedDeletes.delete(io, files)).isEmpty();

    assertThat(service.objects()).isEmpty();
    assertThat(service.requests(Call.BATCH)).hasSize(8);
  }

  @Test
  void partWithAnExpiredTokenIsSentAgain() throws InterruptedException {
    service.when(Call.DELETE_OBJECT).times(1).answer(401);

    assertThat(CheckedDeletes.delete(io, files(2))).isEmpty();

    assertThat(service.objects()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 503})
  void throttledUploadIsStartedAgain(int status) throws IOException {
    String file = service.defaultLocation() + "/data/new";
    service.when(Call.START_UPLOAD).times(2).answer(status);

    io.newOutputFile(file).createOrOverwrite().close();

    assertThat(service.objects()).containsOnlyKeys(file);
  }

  private List<String> files(int count) {
    List<String> files =
        IntStream.range(0, count)
            .mapToObj(i -> service.defaultLocation() + "/data/" + i)
            .collect(Collectors.toList());
    files.forEach(file -> Lake.emulator().storage().put(file, new byte[1]));
    return files;
  }
}
