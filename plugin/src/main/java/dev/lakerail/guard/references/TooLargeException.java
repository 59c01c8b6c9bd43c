package dev.lakerail.guard.references;

/** Ends a check that would take longer than a DROP should. */
final class TooLargeException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  TooLargeException(String why) {
    super(why);
  }
}
