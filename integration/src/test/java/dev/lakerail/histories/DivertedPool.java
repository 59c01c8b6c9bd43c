package dev.lakerail.histories;

import dev.lakerail.common.Parallel;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.common.DynFields;

/** Until it is closed, the guards' pool hands each task to an executor of the test's. */
final class DivertedPool implements AutoCloseable {
  private static volatile boolean oneThread;

  private final ThreadPoolExecutor pool =
      DynFields.builder()
          .hiddenImpl(Parallel.class, "POOL")
          .<ThreadPoolExecutor>buildStatic()
          .get();
  private final ThreadFactory factory = pool.getThreadFactory();
  private final RejectedExecutionHandler handler = pool.getRejectedExecutionHandler();
  private final long keepAlive = pool.getKeepAliveTime(TimeUnit.NANOSECONDS);

  /**
   * Runs each task on the thread that submits it. Otherwise chance would decide which requests
   * overtake a parked one, and no seed would replay.
   */
  static DivertedPool oneThread() {
    oneThread = true;
    return new DivertedPool(Runnable::run);
  }

  /** Runs each task on a thread of its own, as the pool does, and notes whose task it is. */
  static DivertedPool manyThreads() {
    return new DivertedPool(BackgroundTasks::start);
  }

  static boolean hasOneThread() {
    return oneThread;
  }

  private DivertedPool(Executor executor) {
    pool.setThreadFactory(task -> null);
    pool.setRejectedExecutionHandler((task, unused) -> executor.execute(task));
    pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    while (pool.getPoolSize() > pool.getActiveCount()) {
      Thread.yield();
    }
  }

  @Override
  public void close() {
    oneThread = false;
    pool.setKeepAliveTime(keepAlive, TimeUnit.NANOSECONDS);
    pool.setThreadFactory(factory);
    pool.setRejectedExecutionHandler(handler);
  }
}
