package dev.lakerail.spark.sql;

import dev.lakerail.common.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.analysis.NamedParameter;
import org.apache.spark.sql.catalyst.analysis.PosParameter;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParserUtils;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;
import org.apache.spark.sql.internal.VariableSubstitution;

/** A cursor over a statement. Spark's own lexer deals with comments, quotes and variables. */
final class TokenCursor {
  private final SqlBaseLexer lexer;
  private final Parameters parameters;
  private final List<Token> tokens = new ArrayList<>();
  private int position;
  private String form = "";

  TokenCursor(String sql, Parameters parameters) {
    this.lexer =
        new SqlBaseLexer(
            new UpperCaseCharStream(
                CharStreams.fromString(new VariableSubstitution().substitute(sql))));
    this.lexer.removeErrorListeners();
    this.parameters = parameters;
  }

  /** The parameter markers of a statement, in order, as Spark's own parser would give them. */
  static List<Expression> markers(String sql) {
    TokenCursor words = new TokenCursor(sql, Parameters.NONE);
    List<Expression> markers = new ArrayList<>();
    while (words.peek(0).getType() != Token.EOF) {
      if (words.at("?")) {
        markers.add(new PosParameter(words.peek(0).getStartIndex()));
      } else if (words.at(":")) {
        markers.add(new NamedParameter(words.peek(1).getText()));
      }
      words.take();
    }
    return markers;
  }

  /** From here on an error shows this form. */
  void useForm(String statementForm) {
    form = statementForm;
  }

  int position() {
    return position;
  }

  void moveTo(int earlierPosition) {
    position = earlierPosition;
  }

  boolean at(String... keywords) {
    return IntStream.range(0, keywords.length)
        .allMatch(i -> peek(i).getText().equalsIgnoreCase(keywords[i]));
  }

  /** Moves past the keywords if they all come next. */
  boolean accept(String... keywords) {
    boolean found = at(keywords);
    if (found) {
      position += keywords.length;
    }
    return found;
  }

  void expect(String... keywords) {
    if (!accept(keywords)) {
      throw unexpected(String.join(" ", keywords));
    }
  }

  boolean atEnd() {
    int next = 0;
    while (peek(next).getType() == SqlBaseLexer.SEMICOLON) {
      next++;
    }
    return peek(next).getType() == Token.EOF && !lexer.has_unclosed_bracketed_comment;
  }

  void expectEnd() {
    if (!atEnd()) {
      throw unexpected("the end");
    }
  }

  boolean atMarker() {
    return at("?") || at(":");
  }

  boolean atString() {
    int type = peek(0).getType();
    return type == SqlBaseLexer.STRING_LITERAL || type == SqlBaseLexer.DOUBLEQUOTED_STRING;
  }

  boolean atWholeNumber() {
    return peek(0).getType() == SqlBaseLexer.INTEGER_VALUE;
  }

  /** A string in quotes or the value of a parameter marker. It is never blank. */
  String string(String expected) {
    String text;
    if (accept(":")) {
      if (atEnd()) {
        throw unexpected("the name of a parameter");
      }
      text = parameters.named(take());
    } else if (at("?")) {
      long earlier = tokens.stream().limit(position).filter(t -> t.getText().equals("?")).count();
      take();
      text = parameters.positional((int) earlier);
    } else if (atString()) {
      text = ParserUtils.string(peek(0));
      take();
    } else {
      throw unexpected(expected + ", as a string in single quotes");
    }
    if (text.isBlank()) {
      throw invalid("expected " + expected + ", but found an empty string");
    }
    return text;
  }

  /** The next token as it was typed, or no text at the end. */
  String take() {
    return peek(0).getType() == Token.EOF ? "" : tokens.get(position++).getText();
  }

  RuntimeException invalid(String why) {
    return ErrorCode.INVALID_STATEMENT.exception(
        "Cannot parse the statement: %s. Nothing was changed. Its form is: %s", why, form);
  }

  RuntimeException unexpected(String expected) {
    return invalid(
        "expected "
            + expected
            + ", but found "
            + (peek(0).getType() == Token.EOF ? "the end" : peek(0).getText()));
  }

  private Token peek(int offset) {
    while (tokens.size() <= position + offset) {
      Token token = lexer.nextToken();
      if (token.getChannel() == Token.DEFAULT_CHANNEL) {
        tokens.add(token);
      }
    }
    return tokens.get(position + offset);
  }
}
