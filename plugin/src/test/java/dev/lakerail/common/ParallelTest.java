package dev.lakerail.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ParallelTest {
  private static final List<Integer> ITEMS =
      IntStream.range(0, 200).boxed().collect(Collectors.toList());

  @AfterEach
  void clearInterrupt() {
    Thread.interrupted();
  }

  @Test
  void runsEachItemOnceOnAsManyThreadsAsAskedAndNoMore() {
    Queue<Integer> done = new ConcurrentLinkedQueue<>();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    CountDownLatch together = new CountDownLatch(4);

    Parallel.forEach(
        ITEMS.iterator(),
        4,
        item -> {
          threads.add(Thread.currentThread());
          together.countDown();
          await(together);
          done.add(item);
        },
        () -> {});

    assertThat(done).containsExactlyInAnyOrderElementsOf(ITEMS);
    assertThat(threads).hasSize(4).allMatch(Thread::isDaemon);
  }

  @Test
  void stopsAtTheFirstFailureAndThrowsItAsItIs() {
    RuntimeException failure = new IllegalArgumentException("third");
    List<Integer> begun = new CopyOnWriteArrayList<>();

    assertThatThrownBy(
            () ->
                Parallel.forEach(
                    ITEMS.iterator(),
                    1,
                    item -> {
                      begun.add(item);
                      if (item == 2) {
                        throw failure;
                      }
                    },
                    () -> {}))
        .isSameAs(failure);

    assertThat(begun).containsExactly(0, 1, 2);
  }

  /** Spark is written in Scala, whose methods throw checked exceptions without declaring them. */
  @Test
  void undeclaredCheckedExceptionIsAFailureToo() {
    IOException failure = new IOException("job aborted");

    assertThatThrownBy(() -> Parallel.forEach(List.of(1), item -> throwUndeclared(failure)))
        .hasCause(failure);
  }

  @Test
  void cancellationInterruptsTheActionsAndWaitsUntilTheyHaveEnded() {
    Thread caller = Thread.currentThread();
    AtomicInteger begun = new AtomicInteger();
    AtomicInteger interrupted = new AtomicInteger();

    assertThatThrownBy(
            () ->
                Parallel.forEach(
                    ITEMS.iterator(),
                    3,
                    item -> {
                      if (begun.incrementAndGet() == 3) {
                        caller.interrupt();
                      }
                      try {
                        TimeUnit.SECONDS.sleep(30);
                      } catch (InterruptedException e) {
                        interrupted.incrementAndGet();
                      }
                    },
                    () -> {}))
        .hasMessageContaining("LAKERAIL_CANCELLED");

    assertThat(caller.isInterrupted()).isTrue();
    assertThat(begun).hasValue(3);
    assertThat(interrupted).hasValue(3);
  }

  @Test
  void cancelledThreadStartsNothing() {
    AtomicInteger begun = new AtomicInteger();
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> Parallel.forEach(ITEMS, item -> begun.incrementAndGet()))
        .hasMessageContaining("LAKERAIL_CANCELLED");

    assertThat(begun).hasValue(0);
  }

  @Test
  void joinGivesTheResultOrTheFailureAndCancelsTheWorkWithItsCaller() {
    RuntimeException failure = new IllegalArgumentException();
    assertThat(Parallel.join(Parallel.start(() -> 7))).isEqualTo(7);
    assertThatThrownBy(
            () ->
                Parallel.join(
                    Parallel.start(
                        () -> {
                          throw failure;
                        })))
        .isSameAs(failure);

    Future<Boolean> slow = Parallel.start(() -> new CountDownLatch(1).await(30, TimeUnit.SECONDS));
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> Parallel.join(slow)).hasMessageContaining("LAKERAIL_CANCELLED");
    assertThat(slow).isCancelled();
  }

  @Test
  void alongsideOverlapsBothAndEndsAfterTheSlower() {
    CountDownLatch together = new CountDownLatch(2);
    AtomicInteger done = new AtomicInteger();
    Runnable meet =
        () -> {
          together.countDown();
          await(together);
          done.incrementAndGet();
        };

    Parallel.alongside(meet, meet);

    assertThat(done).hasValue(2);
  }

  @Test
  void alongsideThrowsEitherFailureAndInterruptsTheReading() {
    RuntimeException failure = new IllegalArgumentException();
    assertThatThrownBy(() -> Parallel.alongside(() -> throwUndeclared(failure), () -> {}))
        .isSameAs(failure);

    CountDownLatch begun = new CountDownLatch(1);
    CountDownLatch interrupted = new CountDownLatch(1);
    Runnable endless =
        () -> {
          begun.countDown();
          try {
            TimeUnit.MINUTES.sleep(5);
          } catch (InterruptedException e) {
            interrupted.countDown();
          }
        };
    Runnable failing =
        () -> {
          await(begun);
          throw failure;
        };
    assertThatThrownBy(() -> Parallel.alongside(endless, failing)).isSameAs(failure);
    await(interrupted);
  }

  @Test
  void cleanUpRunsOnACancelledThreadWhichStaysCancelled() {
    AtomicInteger done = new AtomicInteger();
    Thread.currentThread().interrupt();

    Parallel.evenIfCancelled(() -> Parallel.forEach(ITEMS, item -> done.incrementAndGet()));

    assertThat(done).hasValue(ITEMS.size());
    assertThat(Thread.currentThread().isInterrupted()).isTrue();
  }

  private static void await(CountDownLatch latch) {
    try {
      assertThat(latch.await(30, TimeUnit.SECONDS)).isTrue();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void throwUndeclared(Throwable failure) throws T {
    throw (T) failure;
  }
}
