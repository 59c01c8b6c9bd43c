package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.ObjectStore;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Logs;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.TestClock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The base of the guards' tests: a catalog that vends, a session on it, and another client. */
abstract class Scene {
  static final ObjectStore STORAGE = Lake.emulator().storage();
  static final String GRACE = "lakerail.purge.grace";

  Lake lake;
  EmulatedCatalog service;
  OtherClient other;
  Session spark;
  TestClock clock;
  Logs logs;

  @BeforeEach
  void openScene() {
    clock = new TestClock();
    logs = Logs.capture();
    use(Lake.vending());
  }

  @AfterEach
  void closeScene() {
    lake.close();
    logs.close();
    clock.close();
  }

  void use(Mode mode) {
    use(Lake.of(mode));
  }

  void use(Lake replacement) {
    if (lake != null) {
      lake.close();
    }
    lake = replacement;
    service = lake.service();
    other = new OtherClient(service);
    spark = lake.session();
  }

  Session sessionWith(String key, String value) {
    return lake.lakerail().with(key, value).start();
  }

  /** An Editor of these namespaces, and of no other. */
  Session editorOf(String... namespaces) {
    Identity editor = service.member("editor");
    Stream.of(namespaces)
        .forEach(namespace -> editor.grant(Role.EDITOR, service.resource(namespace)));
    return lake.lakerail().as(editor).start();
  }

  /** An Editor of the whole catalog, who reaches storage only with vended tokens. */
  Session editorWithoutStorage() {
    Identity editor = service.member("vended").grant(Role.EDITOR, service.resource());
    return lake.lakerail().as(editor.revoke(Role.OBJECT_USER, service.defaultLocation())).start();
  }

  static Set<String> objects(Table table) {
    return STORAGE.list(table.location() + "/").keySet();
  }

  /** A table's rows at each of its snapshots, as Spark reads them from storage now. */
  List<List<Object>> history(String name) {
    List<String> reads = new ArrayList<>();
    other
        .load(name)
        .snapshots()
        .forEach(
            snapshot ->
                reads.add(
                    String.format(
                        "SELECT %1$dL, id FROM %2$s VERSION AS OF %1$d",
                        snapshot.snapshotId(), name)));
    spark.sql("REFRESH TABLE %s", name);
    List<List<Object>> rows = new ArrayList<>(spark.rows(String.join(" UNION ALL ", reads)));
    assertThat(rows).as("rows of " + name).isNotEmpty();
    rows.sort(Comparator.comparing(Object::toString));
    return rows;
  }

  /** The trash of the whole catalog, as "name state". */
  List<String> trash() {
    return spark.maps("SHOW TABLES DROPPED IN lake").stream()
        .map(row -> row.get("name").toString().replaceFirst("lake\\.", "") + " " + row.get("state"))
        .collect(Collectors.toList());
  }

  /** The objects, the tables and the namespaces' properties. */
  static Map<String, Object> everything(EmulatedCatalog service) {
    Map<String, Object> state = new TreeMap<>(service.objects());
    for (String namespace : service.namespaces()) {
      state.put(namespace, service.namespaceProperties(namespace));
      service
          .tables(namespace)
          .forEach(
              table ->
                  state.put(namespace + "." + table, service.metadataLocation(namespace, table)));
    }
    return state;
  }

  /** Asserts that the statement fails with this code, and that nothing is different afterwards. */
  AbstractThrowableAssert<?, ?> assertRefused(Session session, String statement, ErrorCode code) {
    Map<String, Object> before = everything(service);
    AbstractThrowableAssert<?, ?> refusal =
        assertThatThrownBy(() -> session.sql(statement))
            .hasMessageContaining("[LAKERAIL_" + code + "]");
    assertThat(everything(service)).isEqualTo(before);
    return refusal;
  }

  /** The rows of a statement that makes no writing call. */
  List<Map<String, Object>> readOnly(Session session, String statement) {
    int earlier = service.requests().size();
    List<Map<String, Object>> rows = session.maps(statement);
    assertThat(service.requests().stream().skip(earlier))
        .isNotEmpty()
        .noneMatch(request -> request.call().writes());
    return rows;
  }

  /** How many files the rows of a dry run or a receipt give this verdict. */
  static long count(List<Map<String, Object>> rows, String verdict) {
    return rows.stream()
        .filter(row -> row.get("verdict").equals(verdict) && row.get("count") != null)
        .mapToLong(row -> (Long) row.get("count"))
        .sum();
  }

  long calls(Call call) {
    return service.requests(call).size();
  }

  static Predicate<Request> at(Call call, String namespace) {
    return request -> request.is(call) && request.namespace().equals(namespace);
  }

  /** Has another client act just before the service handles the first such request. */
  void justBefore(Predicate<Request> request, Runnable action) {
    service.when(request).times(1).before(unused -> action.run());
  }

  /** A file in the table's data folder that no snapshot names. */
  static String orphanIn(Table table) {
    return OtherClient.write(table.location() + "/data/orphan.parquet", 0).location();
  }
}
