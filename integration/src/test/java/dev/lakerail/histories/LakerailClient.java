package dev.lakerail.histories;

import dev.lakerail.common.Engine;
import dev.lakerail.common.Time;
import dev.lakerail.guard.Guard;
import dev.lakerail.names.MappedCatalog;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.Service;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.util.SerializableFunction;

/** Lakerail without Spark: its guard over the real REST client and storage client. */
final class LakerailClient {

  final Warehouse warehouse;
  final String identity;
  final Map<String, String> settings;

  final Time time;
  final Service service;
  final Guard guard;

  /** The work that its statements have left to run after them. */
  final Queue<Runnable> background = new ConcurrentLinkedQueue<>();

  private final String name;

  /** Stands for the driver, which remembers some things between statements. A kill ends it. */
  private final String jvm = UUID.randomUUID().toString();

  LakerailClient(
      String name,
      Warehouse warehouse,
      Warehouse.Seat seat,
      Map<String, String> settings,
      ManualClock clock) {
    this.warehouse = warehouse;
    this.time = clock.withErrorOf(seat.connection.clock());
    this.name = name;
    this.identity = seat.identity;
    this.settings = settings;
    Map<String, String> properties = new HashMap<>(seat.properties);
    properties.putAll(settings);
    this.service = inOwnJvm(seat.connection.service());
    this.guard =
        new Guard(
            "lake",
            () -> properties,
            MappedCatalog.wrap(
                seat.connection.catalog(),
                seat.connection.warehouse(),
                NamespaceMap.from(properties)),
            service,
            new NoEngine(),
            time);
  }

  /** Those that are in its catalog. */
  List<Holder> own(List<Holder> holders) {
    return holders.stream()
        .filter(holder -> warehouse.has(holder.name))
        .collect(Collectors.toList());
  }

  boolean hasGrace() {
    return settings.containsKey(ClientSettings.GRACE);
  }

  /** The guards keep what a JVM shares under the service's key. */
  private Service inOwnJvm(Service service) {
    return (Service)
        Proxy.newProxyInstance(
            Service.class.getClassLoader(),
            new Class<?>[] {Service.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("key") ? jvm : method.invoke(service, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }

  @Override
  public String toString() {
    return name;
  }

  private final class NoEngine implements Engine {
    @Override
    public void inBackground(Runnable work) {
      background.add(work);
    }

    @Override
    public String user() {
      return "test";
    }

    @Override
    public String applicationId() {
      return "histories";
    }

    @Override
    public void showProgress(String line) {}

    @Override
    public <T> T cancellable(String activity, Supplier<T> work) {
      return work.get();
    }

    @Override
    public boolean hasExecutors() {
      return false;
    }

    @Override
    public <T extends Serializable, R> List<R> onExecutors(
        String activity, List<T> inputs, SerializableFunction<T, R> work) {
      throw new UnsupportedOperationException();
    }
  }
}
