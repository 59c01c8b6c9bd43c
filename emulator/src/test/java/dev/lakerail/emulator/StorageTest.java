package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.cloud.storage.StorageBatch;
import com.google.cloud.storage.StorageBatchResult;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SeekableInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StorageTest extends EmulatorFixture {
  private static final String ROOT = "gs://bucket-1/";

  private final EmulatedCatalog lake = catalog();
  private final GCSFileIO io = io(lake.owner().accessToken());

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 256 << 10, 17 << 20})
  void uploadOfAnySizeReadsBackFromAnyOffset(int size) throws IOException {
    byte[] content = new byte[size];
    new Random(size).nextBytes(content);

    write(io, ROOT + "file", content);

    assertThat(io.newInputFile(ROOT + "file").getLength()).isEqualTo(size);
    try (SeekableInputStream in = io.newInputFile(ROOT + "file").newStream()) {
      in.seek(size / 2);
      byte[] rest = new byte[size - size / 2];
      in.readNBytes(rest, 0, rest.length);
      assertThat(rest).isEqualTo(Arrays.copyOfRange(content, size / 2, size));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b+c", "day=2026%2F01/ü日本", "a//b", "a&b;c=d", "storage/v1/b/x/o/y"})
  void nameStaysTextInEveryCall(String name) {
    write(io, ROOT + name, new byte[3]);

    assertThat(lake.objects()).containsOnlyKeys(ROOT + name);
    assertThat(io.listPrefix(ROOT + name))
        .extracting(FileInfo::location)
        .containsExactly(ROOT + name);
    io.deleteFiles(List.of(ROOT + name));
    assertThat(lake.objects()).isEmpty();
  }

  @Test
  void listingIsPagedAndDated() {
    IntStream.range(0, 2001).forEach(i -> emulator.storage().put(ROOT + "t/" + i, new byte[1]));
    emulator.storage().put(ROOT + "t2/0", new byte[1]);
    emulator.storage().age(ROOT + "t/", Duration.ofDays(2));
    long yesterday = emulator.clock().now().minus(Duration.ofDays(1)).toEpochMilli();

    List<FileInfo> listed = new ArrayList<>();
    io.listPrefix(ROOT + "t/").forEach(listed::add);

    assertThat(listed).hasSize(2001).allMatch(file -> file.createdAtMillis() < yesterday);
    assertThat(emulator.requests().count(Call.LIST_OBJECTS)).isEqualTo(3);
  }

  @Test
  void eachPartOfABatchHasItsOwnResult() {
    Stream.of("gone", "held", "failing")
        .forEach(name -> emulator.storage().put(ROOT + name, new byte[1]));
    emulator.storage().retain(ROOT + "held");
    lake.when(request -> request.object().endsWith("failing")).answer(503);

    StorageBatch batch = io.client(ROOT).batch();
    StorageBatchResult<Boolean> gone = batch.delete("bucket-1", "gone");
    StorageBatchResult<Boolean> missing = batch.delete("bucket-1", "missing");
    StorageBatchResult<Boolean> held = batch.delete("bucket-1", "held");
    StorageBatchResult<Boolean> failing = batch.delete("bucket-1", "failing");
    batch.submit();

    assertThat(gone.get()).isTrue();
    assertThat(missing.get()).isFalse();
    assertThatThrownBy(held::get).hasMessageContaining("retention");
    assertThatThrownBy(failing::get).hasMessageContaining("503");
    assertThat(lake.objects()).containsOnlyKeys(ROOT + "held", ROOT + "failing");
    assertThat(emulator.requests().batchParts()).isEqualTo(4);

    emulator.storage().release(ROOT + "held");
    io.deleteFile(ROOT + "held");
    assertThat(lake.objects()).containsOnlyKeys(ROOT + "failing");
  }

  @ParameterizedTest
  @CsvSource({"100, 200", "101, 400"})
  void batchHolds100Calls(int calls, int status) {
    String part =
        "--b\r\n"
            + "Content-Type: application/http\r\n\r\n"
            + "DELETE /storage/v1/b/bucket-1/o/x HTTP/1.1\r\n\r\n\r\n";

    Answer answer =
        send(
            "POST",
            emulator.storageUri() + "/batch/storage/v1",
            part.repeat(calls) + "--b--",
            "Content-Type",
            "multipart/mixed; boundary=b");

    assertThat(answer.status).isEqualTo(status);
  }

  @Test
  void callerNeedsARoleOnTheBucket() {
    emulator.storage().put(ROOT + "file", new byte[1]);
    Identity reader = emulator.serviceAccount("reader", lake.project());
    GCSFileIO asReader = io(reader.accessToken());
    assertThatThrownBy(() -> asReader.newInputFile(ROOT + "file").exists())
        .hasMessageContaining("storage.objects.get");

    reader.grant(Role.OBJECT_VIEWER, lake.defaultLocation());

    assertThat(asReader.newInputFile(ROOT + "file").exists()).isTrue();
    assertThatThrownBy(() -> write(asReader, ROOT + "new", new byte[1]))
        .hasStackTraceContaining("storage.objects.create");
  }

  @Test
  void requesterPaysAndUnsupportedCallsFailPlainly() {
    String objects = emulator.storageUri() + "/storage/v1/b/bucket-1/o";
    String[] owner = {"Authorization", "Bearer " + lake.owner().accessToken()};
    emulator.storage().requesterPays(ROOT);

    assertThat(send("GET", objects, "", owner).text("/error/errors/0/reason"))
        .isEqualTo("required");
    assertThat(send("GET", objects + "?userProject=p", "", owner).status).isEqualTo(200);
    assertThat(send("POST", objects + "/x/compose", "", owner).text("/error/message"))
        .contains("does not support");
  }
}
