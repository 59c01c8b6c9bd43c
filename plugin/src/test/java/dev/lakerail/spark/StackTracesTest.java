package dev.lakerail.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ConnectError;
import dev.lakerail.common.GuardError;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class StackTracesTest {
  static Stream<RuntimeException> refusals() {
    return Stream.of(
        GuardError.PROTECTED.exception("It is protected."),
        new NamespaceNotEmptyException("%s", GuardError.NAMESPACE_NOT_EMPTY.message("It has t.")),
        ConnectError.INVALID_SETTING.exception(new NumberFormatException("x"), "Not a number."));
  }

  static Stream<RuntimeException> failures() {
    return Stream.of(
        new NullPointerException(),
        new IllegalArgumentException("Not Lakerail's."),
        GuardError.CANCELLED.exception("It was cancelled."),
        GuardError.PURGE_INCOMPLETE.exception("Three deletes failed."),
        GuardError.PURGE_UNCHECKED.exception(new IOException("reset"), "Cannot read."));
  }

  @ParameterizedTest
  @MethodSource("refusals")
  void refusalIsTheSameExceptionWithNoStack(RuntimeException refusal) {
    assertThat(printed(refusal)).contains(refusal.getMessage()).doesNotContain("\tat ");
  }

  @ParameterizedTest
  @MethodSource("failures")
  void failureKeepsItsStack(RuntimeException failure) {
    assertThat(printed(failure)).contains("\tat dev.lakerail.spark.StackTracesTest");
  }

  private static String printed(RuntimeException error) {
    assertThatThrownBy(() -> StackTraces.offRefusals(() -> ExceptionUtils.rethrow(error)))
        .isSameAs(error);
    return ExceptionUtils.getStackTrace(error);
  }
}
