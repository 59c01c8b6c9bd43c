package dev.lakerail.guard.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.FakeLake;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

/** The commit of SKIP MISSING. */
class LeaveOutTest {
  private final Orders orders = new Orders();
  private final FakeLake lake = orders.lake;

  @Test
  void missingFilesAndTheFilesOfAMissingManifestAreCountedAndLeftOut() {
    orders.append("a", "b");
    String manifest = orders.table.currentSnapshot().dataManifests(lake.storage).get(0).path();
    orders.append("c", "d");
    long before = orders.deleteRowsOf("d");
    Set<String> missing = Set.of(manifest, lake.data(orders.name, "c"));
    missing.forEach(lake.storage::deleteFile);

    assertThat(leaveOut(missing, true)).isEqualTo(3);
    assertThat(lake.calls.changes()).isEmpty();
    assertThat(leaveOut(missing, false)).isEqualTo(3);

    assertThat(orders.rows()).containsExactly("d");
    assertThat(orders.tasks().get(0).deletes()).hasSize(1);
    assertThat(orders.table.currentSnapshot().parentId()).isEqualTo(before);
    assertThat(orders.table.currentSnapshot().summary()).containsEntry("total-records", "1");
    orders.overwrite(List.of("d"), List.of("e"));
    assertThat(orders.rows()).containsExactly("e");
  }

  @Test
  void deletesOrTheManifestListCannotBeLeftOut() {
    orders.append("a");
    orders.deleteRowsOf("a");
    Snapshot head = orders.table.currentSnapshot();

    Map.of(
            lake.data(orders.name, "a-deletes"), "a delete file",
            head.deleteManifests(lake.storage).get(0).path(), "a delete file",
            head.manifestListLocation(), "its manifest list")
        .forEach(
            (path, why) ->
                assertThatThrownBy(() -> leaveOut(Set.of(path), false)).hasMessageContaining(why));

    assertThat(lake.calls.changes()).isEmpty();
  }

  private long leaveOut(Set<String> missing, boolean dryRun) {
    TableIdentifier table = FakeLake.id(orders.name);
    return new LeaveOut(lake.context()).run(table, lake.service.load(table), missing, dryRun);
  }
}
