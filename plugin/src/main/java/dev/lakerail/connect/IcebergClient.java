package dev.lakerail.connect;

import dev.lakerail.rest.Call;
import dev.lakerail.rest.ServiceClient;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.ResourcePaths;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.jspecify.annotations.Nullable;

/**
 * Presents a {@link ServiceClient} to Iceberg's REST catalog. Commits and staged creates use the
 * same client, so they are explained with no table being wrapped.
 *
 * <p>It is a dynamic proxy because each Iceberg release adds overloads to {@code RESTClient}. In
 * all of them the path comes first, and the first {@code Consumer} is the error handler.
 */
final class IcebergClient implements InvocationHandler {
  private final ServiceClient client;
  private final ConfigResponse config;

  private IcebergClient(ServiceClient client, ConfigResponse config) {
    this.client = client;
    this.config = config;
  }

  /** A client that answers the config request with one that was fetched already. */
  static RESTClient over(ServiceClient client, ConfigResponse config) {
    return (RESTClient)
        Proxy.newProxyInstance(
            RESTClient.class.getClassLoader(),
            new Class<?>[] {RESTClient.class},
            new IcebergClient(client, config));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments)
      throws ReflectiveOperationException {
    if (method.getDeclaringClass() == Object.class) {
      return method.getName().equals("equals")
          ? proxy == arguments[0]
          : method.invoke(this, arguments);
    }
    switch (method.getName()) {
      case "withAuthSession": // The transport signs requests,
        return proxy;
      case "close": // and the connection closes it.
        return null;
      default:
        return arguments[0].equals(ResourcePaths.config()) ? config : send(method, arguments);
    }
  }

  @SuppressWarnings("unchecked")
  private Object send(Method method, Object[] arguments) {
    int handlerIndex = Arrays.asList(method.getParameterTypes()).indexOf(Consumer.class);
    Call call =
        new Call(
            HTTPMethod.valueOf(method.getName().replace("Form", "").toUpperCase(Locale.ROOT)),
            (String) arguments[0],
            arguments[1] instanceof RESTRequest ? (RESTRequest) arguments[1] : null);
    return client.sendForIceberg(
        call,
        (http, handler) -> {
          Object[] redirected = arguments.clone();
          redirected[handlerIndex] = handler;
          return forward(http, method, redirected);
        },
        (Consumer<ErrorResponse>) arguments[handlerIndex]);
  }

  private static Object forward(RESTClient http, Method method, Object[] arguments) {
    try {
      return method.invoke(http, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error) {
        throw (Error) e.getCause();
      }
      // No request method declares a checked exception.
      throw (RuntimeException) Objects.requireNonNull(e.getCause());
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
