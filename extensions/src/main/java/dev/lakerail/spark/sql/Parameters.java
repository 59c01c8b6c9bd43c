package dev.lakerail.spark.sql;

import dev.lakerail.common.ErrorCode;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.IntervalUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.StringType;

/** The values of a statement's parameter markers. A value is never parsed as SQL. */
final class Parameters {
  static final Parameters NONE = new Parameters(Map.of(), List.of());

  private final Map<String, Expression> named;
  private final List<Expression> positional;

  Parameters(Map<String, Expression> named, List<Expression> positional) {
    this.named = named;
    this.positional = positional;
  }

  /** The value of {@code :name}, as the text of a string that means the same. */
  String named(String name) {
    Expression value = named.get(name);
    if (value == null) {
      throw new UnboundException();
    }
    return text(":" + name, value);
  }

  /** The same for a {@code ?}, counted from 0. */
  String positional(int index) {
    if (index >= positional.size()) {
      throw new UnboundException();
    }
    return text("number " + (index + 1), positional.get(index));
  }

  private static String text(String marker, Expression expression) {
    Object value = expression instanceof Literal ? ((Literal) expression).value() : null;
    if (value != null) {
      DataType type = expression.dataType();
      if (type instanceof StringType
          || List.of(
                  DataTypes.ByteType,
                  DataTypes.ShortType,
                  DataTypes.IntegerType,
                  DataTypes.LongType)
              .contains(type)) {
        return value.toString();
      } else if (type.equals(DataTypes.TimestampType)) {
        return DateTimeUtils.microsToInstant((Long) value).toString();
      } else if (type.equals(DataTypes.TimestampNTZType)) {
        return DateTimeUtils.microsToLocalDateTime((Long) value).toString();
      } else if (type.equals(DataTypes.DateType)) {
        return LocalDate.ofEpochDay((Integer) value).toString();
      } else if (type instanceof DayTimeIntervalType) {
        return text(IntervalUtils.microsToDuration((Long) value));
      }
    }
    throw ErrorCode.INVALID_STATEMENT.exception(
        "Parameter %s is %s. Nothing was changed. Give a string, a whole number, a timestamp, a"
            + " date or a length of time.",
        marker, expression.sql());
  }

  /** A fraction of a second is kept, so that it is refused and never rounded down to no time. */
  private static String text(Duration duration) {
    if (duration.toNanosPart() != 0) {
      return duration.toString();
    }
    return duration.toSecondsPart() == 0 ? duration.toMinutes() + "m" : duration.toSeconds() + "s";
  }

  /** The statement is Lakerail's, and has a marker whose value is not known yet. */
  static final class UnboundException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }
}
