package dev.lakerail.emulator;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;

/** An emulator for each test, and the real clients that use it. */
abstract class EmulatorFixture {
  static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));
  static final TableIdentifier ORDERS = TableIdentifier.of("sales", "orders");
  static final Namespace SALES = ORDERS.namespace();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  final Emulator emulator = Emulator.start();
  private final List<RESTCatalog> clients = new ArrayList<>();

  @AfterEach
  void stop() throws IOException {
    for (RESTCatalog client : clients) {
      client.close();
    }
    emulator.close();
  }

  /** A catalog with the namespace {@code sales}. */
  EmulatedCatalog catalog(UnaryOperator<CatalogBuilder> shape) {
    EmulatedCatalog catalog = shape.apply(emulator.newCatalog()).create();
    catalog.createNamespace("sales");
    return catalog;
  }

  EmulatedCatalog catalog() {
    return catalog(UnaryOperator.identity());
  }

  RESTCatalog client(EmulatedCatalog catalog) {
    return client(catalog.clientProperties());
  }

  RESTCatalog client(Map<String, String> properties) {
    RESTCatalog client = new RESTCatalog();
    clients.add(client);
    client.initialize("test", properties);
    return client;
  }

  GCSFileIO io(String token) {
    GCSFileIO io = new GCSFileIO();
    io.initialize(
        Map.of(
            "gcs.service.host",
            emulator.storageUri(),
            "gcs.oauth2.token",
            token,
            "gcs.project-id",
            "test"));
    return io;
  }

  static String append(Table table) {
    String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    write(table.io(), path, new byte[10]);
    table
        .newFastAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .withPath(path)
                .withFileSizeInBytes(10)
                .withRecordCount(1)
                .build())
        .commit();
    return path;
  }

  static void write(FileIO io, String path, byte[] content) {
    try (OutputStream out = io.newOutputFile(path).createOrOverwrite()) {
      out.write(content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Calls a route under the catalog's prefix as its owner, with the headers that it needs. */
  Answer call(EmulatedCatalog catalog, String method, String route, String body, String... more) {
    List<String> headers =
        new ArrayList<>(List.of(headers(catalog.owner(), catalog.project().id())));
    headers.addAll(List.of(more));
    String delegation = catalog.stockProperties().get("header.X-Iceberg-Access-Delegation");
    if (delegation != null) {
      headers.addAll(List.of("X-Iceberg-Access-Delegation", delegation));
    }
    return send(
        method,
        emulator.globalUri() + "/v1/" + catalog.prefix() + route,
        body,
        headers.toArray(String[]::new));
  }

  Answer get(EmulatedCatalog catalog, String route) {
    return call(catalog, "GET", route, "");
  }

  static String[] headers(Identity caller, String billed) {
    return new String[] {
      "Authorization", "Bearer " + caller.accessToken(), "x-goog-user-project", billed
    };
  }

  /** Sends a request; in its body a single quote stands for a double one. */
  static Answer send(String method, String uri, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(uri))
            .timeout(Duration.ofSeconds(20))
            .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
    if (headers.length > 0) {
      request.headers(headers);
    }
    try {
      return new Answer(HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static final class Answer {
    final int status;
    final String body;
    private final HttpResponse<String> response;

    Answer(HttpResponse<String> response) {
      this.response = response;
      this.status = response.statusCode();
      this.body = response.body();
    }

    String header(String name) {
      return response.headers().firstValue(name).orElse("");
    }

    JsonNode json(String pointer) {
      try {
        return new ObjectMapper().readTree(body).at(pointer);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    String text(String pointer) {
      return json(pointer).asText();
    }
  }
}
