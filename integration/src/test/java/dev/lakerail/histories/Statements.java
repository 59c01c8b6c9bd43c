package dev.lakerail.histories;

import dev.lakerail.guard.Guard;
import dev.lakerail.histories.Statement.Kind;
import java.util.function.Consumer;

/** Makes a statement, notes it, and draws the other clients to its subject. */
final class Statements {
  private final Dice dice;
  private final Journal journal;

  Statements(Dice dice, Journal journal) {
    this.dice = dice;
    this.journal = journal;
  }

  Statement make(
      Kind kind, LakerailClient client, String subject, Object detail, Consumer<Guard> work) {
    journal.count(kind.toString());
    journal.note(client + " " + kind + " " + subject + " " + detail);
    dice.focus = subject;
    return new Statement(kind, client, subject, () -> work.accept(client.guard));
  }
}
