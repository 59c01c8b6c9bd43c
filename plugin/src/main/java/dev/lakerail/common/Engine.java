package dev.lakerail.common;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.util.SerializableFunction;

/** What the guards need from the query engine that they run in. */
public interface Engine {
  String user();

  String applicationId();

  /** Shows a line where the engine's users watch their jobs. */
  void showProgress(String line);

  /** Does work on this thread, and interrupts it if the engine's users cancel it. */
  <T> T cancellable(String activity, Supplier<T> work);

  /** Starts work that goes on after its statement has ended, for as long as the JVM does. */
  default void inBackground(Runnable work) {
    Parallel.startAndForget(work);
  }

  boolean hasExecutors();

  /** One task an input. The results are in the order of the inputs. */
  <T extends Serializable, R> List<R> onExecutors(
      String activity, List<T> inputs, SerializableFunction<T, R> work);

  /** Whether the calling thread runs a streaming query. */
  default boolean isStreaming() {
    return false;
  }

  /** The user of a Thrift or Kyuubi session, who is not the one that the application runs as. */
  default Optional<String> connectedUser() {
    return Optional.empty();
  }
}
