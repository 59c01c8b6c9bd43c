package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.FakeLake;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Namespace;
import org.jspecify.annotations.Nullable;

/** The base of the recoveries' tests. Each step takes a minute, so that storage can order them. */
abstract class Accidents {
  FakeLake lake = FakeLake.withTwoTables();

  void tick() {
    lake.clock.sleep(Duration.ofMinutes(1));
  }

  /** Returns the table's metadata file afterwards. */
  String create(String name, String file) {
    tick();
    lake.create(name);
    return append(name, file);
  }

  /** Returns the table's metadata file afterwards. */
  String append(String name, String file) {
    tick();
    lake.append(name, file);
    return current(name);
  }

  String current(String name) {
    return lake.metadata(name).metadataFileLocation();
  }

  void purge(String name) {
    tick();
    lake.purge(name);
    tick();
  }

  /** A drop by a client that keeps no record. */
  void abandon(String name) {
    lake.service.tables.remove(id(name));
  }

  void delete(Collection<String> paths) {
    tick();
    paths.forEach(lake.storage::deleteFile);
    tick();
  }

  /** Another catalog, or a register of the same table, starts to write from a metadata file. */
  void register(String name, String metadataFile) {
    lake.service.tables.put(id(name), TableMetadataParser.read(lake.storage, metadataFile));
  }

  /** Name, id, metadata location, files, bytes, note. */
  List<Object> undrop(String name, @Nullable String dropId) {
    return lake.guard.undropFromStorage(id(name), dropId, id(name), false);
  }

  /** Name, metadata location, files, bytes, note. */
  List<Object> repair(String name) {
    return lake.guard.restoreFromStorage(id(name), false, false);
  }

  /** The rows of SHOW TABLES DROPPED FROM STORAGE IN s. */
  List<List<Object>> lost() {
    return lake.guard.droppedFromStorage(Namespace.of("s"));
  }

  /** The message of a statement that must fail with this code, and change nothing. */
  String refusal(String code, Runnable statement) {
    lake.forgetCalls();
    Throwable failure = catchThrowable(statement::run);
    assertThat(failure).hasMessageContaining("[LAKERAIL_" + code + "]");
    assertThat(lake.calls.changes()).isEmpty();
    return failure.getMessage();
  }

  /** The id that a message gives for a metadata file. */
  static String idIn(String message, String metadataFile) {
    Matcher id = Pattern.compile("id '(\\w+)'[^;]*" + Pattern.quote(metadataFile)).matcher(message);
    assertThat(id.find()).as("%s in: %s", metadataFile, message).isTrue();
    return id.group(1);
  }
}
