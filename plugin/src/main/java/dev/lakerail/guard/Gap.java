package dev.lakerail.guard;

import java.util.Collection;
import java.util.stream.Collectors;

/** A part of a scope that could not be read, and so may hide a table that shares files. */
final class Gap {
  final String subject;
  final String cause;

  Gap(String subject, String cause) {
    this.subject = subject;
    this.cause = cause;
  }

  static String describe(Collection<Gap> gaps) {
    return Text.some(
        gaps.stream()
            .map(gap -> gap.subject + " can't be read (" + gap.cause + ")")
            .sorted()
            .collect(Collectors.toList()));
  }
}
