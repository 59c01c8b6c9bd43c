package dev.lakerail.spark;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.function.FailableSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the stack trace off a refusal as it leaves for Spark. Notebooks and JDBC clients print the
 * whole trace, which buries the message. The exception keeps its type, message and causes.
 */
public final class StackTraces {
  /** The manual shows this name, so it does not follow the class. */
  private static final Logger LOG = LoggerFactory.getLogger("dev.lakerail.spark.Refusals");

  private static final Pattern CODE = Pattern.compile("\\[LAKERAIL_(\\w+)] ");

  /** These say that work stopped half way, so it matters where. */
  private static final Pattern FAILURES =
      Pattern.compile("CANCELLED|\\w+_(INCOMPLETE|FAILED|UNKNOWN)");

  private StackTraces() {}

  public static <T, E extends Exception> T offRefusals(FailableSupplier<T, E> work) throws E {
    try {
      return work.get();
    } catch (RuntimeException e) {
      List<Throwable> chain = ExceptionUtils.getThrowableList(e);
      if (isRefusal(e) && chain.stream().allMatch(StackTraces::isExplained)) {
        LOG.debug("The stack trace of a refusal:", e);
        chain.forEach(link -> link.setStackTrace(new StackTraceElement[0]));
      }
      throw e;
    }
  }

  private static boolean isRefusal(Throwable error) {
    Matcher code = CODE.matcher(String.valueOf(error.getMessage()));
    return code.lookingAt() && !FAILURES.matcher(code.group(1)).matches();
  }

  /** A value that could not be parsed is explained too. Any other cause may be a fault. */
  private static boolean isExplained(Throwable cause) {
    return isRefusal(cause) || cause instanceof IllegalArgumentException;
  }
}
