package dev.lakerail.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class StackTracesTest {
  static Stream<RuntimeException> refusals() {
    return Stream.of(
        ErrorCode.PROTECTED.exception("It is protected."),
        new NamespaceNotEmptyException("%s", ErrorCode.NAMESPACE_NOT_EMPTY.message("It has t.")),
        ErrorCode.INVALID_SETTING.exception(new NumberFormatException("x"), "Not a number."));
  }

  static Stream<RuntimeException> failures() {
    return Stream.of(
        new NullPointerException(),
        new IllegalArgumentException("Not Lakerail's."),
        ErrorCode.CANCELLED.exception("It was cancelled."),
        ErrorCode.PURGE_INCOMPLETE.exception("Three deletes failed."),
        ErrorCode.PURGE_UNCHECKED.exception(new IOException("reset"), "Cannot read."));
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
