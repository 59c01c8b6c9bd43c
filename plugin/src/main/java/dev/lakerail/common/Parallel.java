package dev.lakerail.common;

import java.util.Collection;
import java.util.Iterator;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Bounded, cancellable work on one pool a JVM, whose threads end when they are idle. */
public final class Parallel {
  /** Requests in flight for one listing, scan or plan. */
  public static final int READS = 64;

  /** Tables that are worked on at once, where each takes little memory and mostly waits. */
  public static final int SMALL_JOBS = 128;

  // A thread must not inherit Spark's thread-locals: they would pin an abandoned session.
  private static final ExecutorService POOL =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          20,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> {
            Thread thread = new Thread(null, task, "lakerail-guard", 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(Parallel.class.getClassLoader());
            return thread;
          });

  private Parallel() {}

  public static <T> Future<T> start(Callable<T> work) {
    return POOL.submit(work);
  }

  static void startAndForget(Runnable work) {
    POOL.execute(work);
  }

  public static <T> T join(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      future.cancel(true);
      throw cancelled();
    } catch (ExecutionException e) {
      throw unchecked(Objects.requireNonNull(e.getCause()));
    }
  }

  /**
   * Runs {@code own} on this thread and {@code reading} on another, and waits for both. If {@code
   * own} fails, the reading is interrupted and not waited for, so it must change nothing.
   */
  public static void alongside(Runnable reading, Runnable own) {
    Future<?> started = POOL.submit(reading);
    try {
      own.run();
      join(started);
    } finally {
      started.cancel(true);
    }
  }

  public static <T> void forEach(Collection<T> items, Consumer<T> action) {
    forEach(items.iterator(), Math.min(READS, items.size()), action, () -> {});
  }

  public static <T> void forEach(Collection<T> items, Progress progress, Consumer<T> action) {
    forEach(items, READS, progress, action);
  }

  public static <T> void forEach(
      Collection<T> items, int width, Progress progress, Consumer<T> action) {
    forEach(
        items.iterator(),
        Math.min(width, items.size()),
        action.andThen(item -> progress.add(1)),
        progress::show);
  }

  /**
   * Stops at the first failure, and throws it. No action is still running when this returns or
   * throws, so a cancelled purge deletes nothing behind its caller's back.
   *
   * @param heartbeat runs on the calling thread, about once a second
   */
  public static <T> void forEach(
      Iterator<T> items, int width, Consumer<T> action, Runnable heartbeat) {
    checkCancelled();
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Set<Thread> workers = ConcurrentHashMap.newKeySet();
    CountDownLatch finished = new CountDownLatch(width);
    for (int i = 0; i < width; i++) {
      POOL.execute(
          () -> {
            workers.add(Thread.currentThread());
            try {
              for (T item = next(items);
                  item != null && failure.get() == null;
                  item = next(items)) {
                action.accept(item);
              }
            } catch (Exception | Error e) {
              // Spark's Scala code throws checked exceptions without declaring them.
              failure.compareAndSet(null, e);
            } finally {
              synchronized (workers) {
                workers.remove(Thread.currentThread());
              }
              finished.countDown();
            }
          });
    }
    await(
        finished,
        heartbeat,
        () -> {
          failure.compareAndSet(null, new IllegalStateException("cancelled"));
          synchronized (workers) {
            workers.forEach(Thread::interrupt);
          }
        });
    Throwable first = failure.get();
    if (first != null) {
      throw unchecked(first);
    }
  }

  private static void await(CountDownLatch finished, Runnable heartbeat, Runnable stop) {
    boolean interrupted = false;
    while (finished.getCount() > 0) {
      try {
        if (!finished.await(1, TimeUnit.SECONDS) && !interrupted) {
          heartbeat.run();
        }
      } catch (Exception e) {
        // Not only an interrupt: Spark refuses the heartbeat's job once it is stopped or cancelled.
        interrupted = true;
        stop.run();
      }
    }
    if (interrupted) {
      throw cancelled();
    }
  }

  private static <T> @Nullable T next(Iterator<T> items) {
    synchronized (items) {
      return items.hasNext() ? items.next() : null;
    }
  }

  /** Code that reports failures and goes on calls this, so that a cancellation still stops it. */
  public static void checkCancelled() {
    if (Thread.currentThread().isInterrupted()) {
      throw cancelled();
    }
  }

  public static RuntimeException cancelled() {
    Thread.currentThread().interrupt();
    return ErrorCode.CANCELLED.exception(
        "The statement was cancelled. SHOW TABLES DROPPED lists a purge that had begun, and PURGE"
            + " DROPPED TABLES finishes it.");
  }

  /** Runs a clean-up that has to happen after a cancellation too. */
  public static void evenIfCancelled(Runnable cleanUp) {
    boolean interrupted = Thread.interrupted();
    try {
      cleanUp.run();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static RuntimeException unchecked(Throwable failure) {
    if (failure instanceof Error) {
      throw (Error) failure;
    }
    return failure instanceof RuntimeException
        ? (RuntimeException) failure
        : new IllegalStateException(failure);
  }
}
