package dev.lakerail.storage;

import static dev.lakerail.storage.CallerStorage.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.testing.Lake;
import java.util.List;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The requests that bypass Google's storage client have to behave as that client's would. */
@Tag("core")
class PooledRequestsIT {
  private static final byte[] CONTENT = {1, 2, 3};

  @AutoClose private final Lake lake = Lake.endUser();
  private final EmulatedCatalog service = lake.service();
  private final String folder = service.defaultLocation() + "/data/";
  private final String file = folder + "a b+c%2F?#é";

  @BeforeEach
  void putFile() {
    Lake.emulator().storage().put(file, CONTENT);
  }

  @Test
  void readOutlastsACutConnectionAServerErrorAndARefusedToken() {
    service.when(Call.READ_OBJECT).times(1).cut();
    service.when(Call.READ_OBJECT).times(1).answer(503);
    service.when(Call.READ_OBJECT).times(1).answer(401);

    assertThat(open(lake.lakerail()).readWhole(file)).isEqualTo(CONTENT);

    assertThat(service.requests(Call.READ_OBJECT)).hasSize(4);
  }

  @Test
  void denialAndMissingFileAreExplainedAndNotRetried() {
    RenewingFileIO io = open(lake.lakerail());
    assertThatThrownBy(() -> io.readWhole(folder + "none"))
        .hasMessageContaining("[LAKERAIL_FILE_MISSING]");

    service.when(Call.READ_OBJECT).answer(403);
    assertThatThrownBy(() -> io.readWhole(file)).hasMessageContaining("[LAKERAIL_STORAGE_DENIED]");
    assertThat(service.requests(Call.READ_OBJECT)).hasSize(2);
  }

  @Test
  void requesterPaysBucketIsReadListedAndEmptied() throws InterruptedException {
    Lake.emulator().storage().requesterPays(folder);
    assertThatThrownBy(() -> open(lake.lakerail()).readWhole(file))
        .hasMessageContaining("gcs.user-project");

    RenewingFileIO io = open(lake.lakerail().with("gcs.user-project", service.project().id()));
    assertThat(io.readWhole(file)).isEqualTo(CONTENT);
    assertThat(io.listPrefix(folder)).map(FileInfo::location).containsExactly(file);
    assertThat(CheckedDeletes.delete(io, List.of(file))).isEmpty();
    assertThat(service.objects()).isEmpty();
  }

  @Test
  void withNoAuthNothingIsSigned() {
    RenewingFileIO io = open(lake.lakerail().with("gcs.no-auth", "true"));

    assertThatThrownBy(() -> io.readWhole(file)).hasMessageContaining("401");

    assertThat(service.requests(Call.READ_OBJECT))
        .map(request -> request.header("Authorization"))
        .containsExactly("");
  }
}
