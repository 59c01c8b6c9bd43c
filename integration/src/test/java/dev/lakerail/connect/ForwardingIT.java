package dev.lakerail.connect;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.lakerail.config.CatalogSettings;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Service;
import dev.lakerail.names.MappedCatalog;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.ForwardingCatalog;
import dev.lakerail.storage.RenewingFileIO;
import dev.lakerail.testing.Lake;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** No method of Iceberg's interfaces, default or new, opens a way around a layer. */
@Tag("core")
class ForwardingIT {
  private static final Class<?>[] INTERFACES = {
    Catalog.class, SupportsNamespaces.class, ViewCatalog.class, Closeable.class
  };
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));

  static Stream<Named<Method>> methods() {
    return Stream.of(INTERFACES)
        .flatMap(type -> Stream.of(type.getMethods()))
        .filter(method -> !Modifier.isStatic(method.getModifiers()))
        // Iceberg 1.12's hint of the view that asks. Its default is the plain load, as in Iceberg's
        // own cache.
        .filter(method -> !signature(method).endsWith("LoadContext)"))
        .map(method -> named(signature(method), method));
  }

  @ParameterizedTest
  @MethodSource("methods")
  void forwardingCatalogPassesEachCallAndItsFailureOnAsTheyAre(Method method) {
    List<List<Object>> calls = new ArrayList<>();
    RuntimeException failure = new IllegalStateException();
    Catalog delegate =
        (Catalog)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                INTERFACES,
                (proxy, called, given) -> {
                  calls.add(List.of(signature(called), given == null ? List.of() : List.of(given)));
                  throw failure;
                });
    Object[] arguments = argumentsFor(method);

    assertThatThrownBy(() -> method.invoke(new ForwardingCatalog(delegate) {}, arguments))
        .cause()
        .isSameAs(failure);
    assertThat(calls)
        .containsExactly(
            method.getName().matches("createTable|new.*Transaction")
                ? List.of("buildTable(TableIdentifier, Schema)", List.of(arguments[0], SCHEMA))
                : List.of(signature(method), List.of(arguments)));
  }

  @Test
  void everyMethodOfTheMappedCatalogUsesTheServicesName() throws IOException {
    try (Lake lake = Lake.vending()) {
      Map<String, String> properties =
          lake.lakerail().with("lakerail.namespace.map.sales", "prod").properties();
      Connection connection =
          Connection.open(CatalogSettings.parse("lake", properties, List.of()), null);
      Catalog mapped =
          MappedCatalog.wrap(
              connection.catalog(), connection.warehouse(), NamespaceMap.from(properties));
      lake.service().createNamespace("prod");

      methods()
          .map(Named::getPayload)
          .filter(method -> !method.getName().equals("close"))
          .forEach(
              method -> {
                Throwable failure =
                    catchThrowable(() -> method.invoke(mapped, argumentsFor(method)));
                if (failure != null) {
                  assertThat(failure)
                      .as(signature(method))
                      .isInstanceOf(InvocationTargetException.class)
                      .cause()
                      .isInstanceOf(RuntimeException.class);
                }
              });
      ((Closeable) mapped).close();

      assertThat(lake.service().requests())
          .filteredOn(request -> request.service() == Service.CATALOG)
          .hasSizeGreaterThan(20)
          .extracting(Request::namespace)
          .containsOnly("", "prod");
    }
  }

  /** A default that {@code RESTCatalog} replaces may do less, or refuse. */
  @Test
  void mappedCatalogLeavesToDefaultsOnlyWhatTheyDoThroughItsOwnMethods() {
    assertThat(
            methods()
                .map(Named::getPayload)
                .filter(method -> isLeftToDefault(MappedCatalog.class, method))
                .map(Method::getName))
        .containsOnly(
            "createTable",
            "newCreateTableTransaction",
            "newReplaceTableTransaction",
            "dropTable",
            "createNamespace",
            "listNamespaces");
  }

  @Test
  void renewingFileIoHasWhatGcsFileIoHas() {
    assertThat(GCSFileIO.class.getInterfaces())
        .allMatch(type -> type.isAssignableFrom(RenewingFileIO.class));
    assertThat(
            Stream.of(GCSFileIO.class.getInterfaces())
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(
                    method ->
                        isLeftToDefault(RenewingFileIO.class, method)
                            && !isLeftToDefault(GCSFileIO.class, method))
                .map(Method::getName))
        .as("its clients are shared, so there is nothing to close")
        .containsOnly("close");
  }

  private static boolean isLeftToDefault(Class<?> type, Method method) {
    try {
      return type.getMethod(method.getName(), method.getParameterTypes()).isDefault();
    } catch (NoSuchMethodException e) {
      throw new AssertionError(e);
    }
  }

  private static String signature(Method method) {
    return method.getName()
        + Stream.of(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(joining(", ", "(", ")"));
  }

  private static Object[] argumentsFor(Method method) {
    Class<?>[] types = method.getParameterTypes();
    return IntStream.range(0, types.length).mapToObj(i -> samples(i).get(types[i])).toArray();
  }

  /** They differ by position, so that two swapped arguments show. */
  private static Map<Class<?>, Object> samples(int position) {
    return Map.of(
        TableIdentifier.class, TableIdentifier.of("sales", "t" + position),
        Namespace.class, Namespace.of("sales"),
        Schema.class, SCHEMA,
        PartitionSpec.class, PartitionSpec.unpartitioned(),
        String.class, "text" + position,
        Map.class, Map.of("key", "value"),
        Set.class, Set.of("key"),
        boolean.class, true);
  }
}
