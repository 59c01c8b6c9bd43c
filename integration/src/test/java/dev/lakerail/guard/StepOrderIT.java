package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Request;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.testing.Session;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** Races with the two reads that confirm a drop, which run side by side. */
class StepOrderIT extends Scene {

  @Test
  void dropKeepsARecordThoughAnUndropUsesItUpDuringTheConfirmation() {
    other.create("s.t", 1);
    Session second = lake.session();
    service
        .when(at(Call.LOAD_TABLE, "s").and(request -> calls(Call.UPDATE_NAMESPACE) > 0))
        .times(1)
        .before(
            request -> {
              // Gives a read of the record that overlaps this load the time to overtake it.
              Uninterruptibles.sleepUninterruptibly(300, TimeUnit.MILLISECONDS);
              service.dropTable("s", "t");
              second.sql("UNDROP TABLE s.t");
            });

    spark.sql("DROP TABLE s.t");

    assertThat(calls(Call.REGISTER_TABLE)).isEqualTo(1);
    assertThat(service.tables("s")).isEmpty();
    assertThat(spark.maps("SHOW TABLES DROPPED IN s")).hasSize(1);
  }

  @Test
  void purgeDeletesOnlyUnderARecordThoughAnotherClientErasesItDuringTheConfirmation() {
    Table table = other.create("s.t", 1);
    CompletableFuture<Request> readBack =
        answerTo(at(Call.LOAD_NAMESPACE, "s").and(request -> calls(Call.UPDATE_NAMESPACE) > 0));
    List<String> trashAtFirstDelete = new CopyOnWriteArrayList<>();
    List<String> erased = new CopyOnWriteArrayList<>();
    service
        .when(at(Call.LOAD_TABLE, "s").and(request -> calls(Call.UPDATE_NAMESPACE) > 0))
        .times(1)
        .before(
            request -> {
              readBack.join();
              service.namespaceProperties("s").keySet().stream()
                  .filter(key -> key.startsWith(TrashRecord.KEY_PREFIX))
                  .peek(erased::add)
                  .forEach(key -> service.setNamespaceProperty("s", key, null));
            });
    service.when(Call.BATCH).times(1).before(request -> trashAtFirstDelete.addAll(trash()));

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(erased).hasSize(1);
    assertThat(trashAtFirstDelete).containsExactly("s.t half purged");
    assertThat(objects(table)).isEmpty();
    assertThat(trash()).isEmpty();
  }

  private CompletableFuture<Request> answerTo(Predicate<Request> awaited) {
    CompletableFuture<Request> answered = new CompletableFuture<>();
    service.when(awaited).times(1).after(answered::complete);
    return answered.orTimeout(30, TimeUnit.SECONDS);
  }
}
