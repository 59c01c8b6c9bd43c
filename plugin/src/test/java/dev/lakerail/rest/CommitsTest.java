package dev.lakerail.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.lakerail.auth.Identity;
import dev.lakerail.common.ErrorCode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Commits through Iceberg's HTTP client, to a stub of the service on loopback. */
class CommitsTest {
  private static final String PATH = "v1/namespaces/sales/tables/orders";
  private static final int CUT = 0;
  private static final TableMetadata BEFORE =
      TableMetadata.newTableMetadata(
          new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())),
          PartitionSpec.unpartitioned(),
          "gs://b/orders",
          Map.of());
  private static final Snapshot SNAPSHOT =
      SnapshotParser.fromJson(
          "{\"snapshot-id\": 7, \"sequence-number\": 1, \"timestamp-ms\": "
              + BEFORE.lastUpdatedMillis()
              + ", \"manifest-list\": \"gs://b/orders/metadata/snap-7.avro\"}");
  private static final MetadataUpdate APPEND = new MetadataUpdate.AddSnapshot(SNAPSHOT);

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private volatile int commitStatus;
  private volatile int loadStatus = 200;
  private volatile TableMetadata table = BEFORE;
  private HttpServer service;
  private Transport transport;

  @BeforeEach
  void start() throws IOException {
    service = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    service.createContext("/", this::answer);
    service.start();
    Map<String, String> properties =
        Map.of(
            "uri",
            "http://127.0.0.1:" + service.getAddress().getPort(),
            "warehouse",
            "gs://b",
            "rest.auth.type",
            "none");
    transport = new Transport(properties, Identity.of(properties));
  }

  @AfterEach
  void stop() {
    transport.close();
    service.stop(0);
  }

  @Test
  void commitThatWorksCostsOneRequest() {
    commitStatus = 200;

    assertThat(commit(APPEND).tableMetadata().uuid()).isEqualTo(BEFORE.uuid());
    assertThat(requests).containsExactly("POST");
  }

  @ParameterizedTest
  @ValueSource(ints = {408, 500, 502, 503, 504, CUT})
  void commitOfUnknownOutcomeIsNotRepeatedAndHasTheTypeThatKeepsItsFiles(int status) {
    commitStatus = status;

    assertThatThrownBy(() -> commit(APPEND))
        .isInstanceOf(CommitStateUnknownException.class)
        .hasMessageContainingAll("[LAKERAIL_COMMIT_STATE_UNKNOWN]", "sales.orders.snapshots");
    assertThat(requests).containsExactly("POST", "GET");
  }

  @ParameterizedTest
  @ValueSource(ints = {502, 409, CUT})
  void commitWhoseSnapshotIsInTheTableHasWorked(int status) {
    commitStatus = status;
    table = TableMetadata.buildFrom(BEFORE).addSnapshot(SNAPSHOT).discardChanges().build();

    assertThat(commit(APPEND).tableMetadata().snapshot(7)).isNotNull();
    assertThat(requests).containsExactly("POST", "GET");
  }

  @Test
  void conflictIsCertainOnlyOnceTheTableWasSeen() {
    commitStatus = 409;
    assertThatThrownBy(() -> commit(APPEND)).isInstanceOf(CommitFailedException.class);

    loadStatus = 403;
    assertThatThrownBy(() -> commit(APPEND)).isInstanceOf(CommitStateUnknownException.class);
  }

  @Test
  void commitWithoutASnapshotCannotBeLookedFor() {
    commitStatus = 500;

    assertThatThrownBy(() -> commit(property(1))).isInstanceOf(CommitStateUnknownException.class);
    assertThat(requests).containsExactly("POST");
  }

  @ParameterizedTest
  @CsvSource({"1100000,METADATA_TOO_LARGE", "1,REQUEST_REFUSED"})
  void refusalIsBlamedOnTheSizeOnlyPastTheLimit(int size, ErrorCode code) {
    commitStatus = 400;

    assertThatThrownBy(() -> commit(property(size)))
        .isInstanceOf(BadRequestException.class)
        .hasMessageContaining("[LAKERAIL_" + code + "]");
  }

  private static MetadataUpdate property(int size) {
    return new MetadataUpdate.SetProperties(Map.of("key", "x".repeat(size)));
  }

  private LoadTableResponse commit(MetadataUpdate update) {
    UpdateTableRequest body = new UpdateTableRequest(List.of(), List.of(update));
    return new Commits(transport)
        .send(
            new Call(HTTPMethod.POST, PATH, body),
            body,
            (http, handler) -> http.post(PATH, body, LoadTableResponse.class, Map.of(), handler),
            ErrorHandlers.tableCommitHandler());
  }

  private void answer(HttpExchange exchange) throws IOException {
    exchange.getRequestBody().readAllBytes();
    requests.add(exchange.getRequestMethod());
    int status = exchange.getRequestMethod().equals("POST") ? commitStatus : loadStatus;
    if (status != CUT) {
      byte[] body =
          (status == 200 ? "{\"metadata\": " + TableMetadataParser.toJson(table) + "}" : "{}")
              .getBytes(StandardCharsets.UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
    exchange.close();
  }
}
