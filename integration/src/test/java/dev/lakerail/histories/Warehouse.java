package dev.lakerail.histories;

import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.connect.Connection;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One catalog of the service, and the connections to it. */
final class Warehouse implements AutoCloseable {
  private static final int SEATS = 3;

  /** An open connection, whose requests are known by its identity. */
  final class Seat {
    final String identity;
    final Map<String, String> properties;
    final Connection connection;

    private Seat(Identity member) {
      this.identity = member.email();
      this.properties =
          lake.lakerail()
              .as(member)
              // No failover outlives its history, and no retry waits in real time.
              .with("lakerail.endpoint", "global")
              .with("rest.client.max-retries", "1")
              .properties();
      this.connection =
          Connection.open(CatalogSettings.parse("lake", properties, GuardSettings.ALL), null);
    }
  }

  final EmulatedCatalog service;
  final List<String> namespaces;
  final List<Seat> seats = new ArrayList<>();

  private final Lake lake;

  Warehouse(Lake lake, String... namespaces) {
    this.lake = lake;
    this.service = lake.service();
    this.namespaces = List.of(namespaces);
    this.namespaces.forEach(service::createNamespace);
  }

  /** The first call opens the connections. Each call lets them hear what time the service has. */
  void connect() {
    while (seats.size() < SEATS) {
      String name = "client-" + namespaces.get(0) + seats.size();
      seats.add(new Seat(service.member(name).grant(Role.ADMIN, service.resource())));
    }
    readTheServicesClock();
  }

  void readTheServicesClock() {
    seats.get(0).connection.service().namespaceProperties(namespaces.get(0));
  }

  /** Whether a namespace, or a table's name, is this catalog's. */
  boolean has(String name) {
    return namespaces.contains(name.split("\\.", -1)[0]);
  }

  /** Whether a path lies under the location of one of its namespaces. */
  boolean encloses(String path) {
    return namespaces.stream()
        .anyMatch(namespace -> path.startsWith(service.defaultLocation() + "/" + namespace + "/"));
  }

  /** Leaves the namespaces, empty. */
  void clear() {
    for (String namespace : namespaces) {
      service.tables(namespace).forEach(table -> service.dropTable(namespace, table));
      service.namespaceProperties(namespace).keySet().stream()
          .filter(key -> !key.equals("location"))
          .forEach(key -> service.setNamespaceProperty(namespace, key, null));
    }
  }

  @Override
  public void close() {
    try (lake) {
      for (Seat seat : seats) {
        seat.connection.catalog().close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
