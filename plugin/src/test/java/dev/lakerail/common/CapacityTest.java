package dev.lakerail.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class CapacityTest {
  private final Capacity capacity = new Capacity(10);

  @Test
  void runningWorkNeverExceedsTheTotal() {
    List<Integer> sizes =
        IntStream.range(0, 500).mapToObj(i -> 1 + i % 7).collect(Collectors.toList());
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();

    Parallel.forEach(
        sizes,
        size ->
            capacity.use(
                size,
                () -> {
                  most.accumulateAndGet(running.addAndGet(size), Math::max);
                  Thread.yield();
                  return running.addAndGet(-size);
                }));

    assertThat(most.get()).isBetween(7, 10);
  }

  @Test
  void roomThatIsGivenBackTwiceCountsOnce() {
    Capacity.Room room = capacity.take(10);
    room.giveBack();
    room.giveBack();
    capacity.take(10);

    Future<Capacity.Room> more = Parallel.start(() -> capacity.take(1));
    assertThatThrownBy(() -> more.get(200, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
    more.cancel(true);
  }

  @Test
  void failedWorkGivesItsRoomBackAndOversizedWorkStillRuns() {
    assertThatThrownBy(() -> capacity.use(10, () -> List.of().get(0)))
        .isInstanceOf(IndexOutOfBoundsException.class);

    assertThat(capacity.use(Long.MAX_VALUE, () -> "done")).isEqualTo("done");
  }
}
