package dev.lakerail.guard.maintenance;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rows of one VACUUM. Thread-safe. */
final class VacuumReport {
  private static final Logger LOG = LoggerFactory.getLogger(VacuumReport.class);

  /** The kinds of row that count something other than files. */
  static final String SNAPSHOT = "snapshot";

  static final String REF = "ref";

  private static final int MOST_ROWS_IN_ERROR = 20;

  /** By name. Rows about no one table have the empty name. */
  private final Map<String, List<FileRow>> rows = new TreeMap<>();

  private final AtomicLong deletedBeforeFailures = new AtomicLong();

  /**
   * A warning is logged at once, since a scheduler reads no rows and the statement may yet fail.
   */
  synchronized void add(@Nullable String name, FileRow row) {
    if (row.verdict == Outcome.WARN) {
      LOG.warn("VACUUM warns of {}.", describe(Objects.requireNonNullElse(name, ""), row));
    }
    rows.computeIfAbsent(Objects.requireNonNullElse(name, ""), unused -> new ArrayList<>())
        .add(row);
  }

  void add(@Nullable String name, Outcome outcome, String reason) {
    add(name, FileRow.whole(outcome, reason));
  }

  /** Adds a verdict's rows in VACUUM's words, which have neither "refuse" nor "defer". */
  void addAll(String name, List<FileRow> verdictRows) {
    for (FileRow row : verdictRows) {
      Outcome outcome = row.verdict;
      add(
          name,
          row.with(
              outcome == Outcome.REFUSE
                  ? Outcome.SKIP
                  : outcome == Outcome.DEFER ? Outcome.KEEP : outcome,
              row.reason));
    }
  }

  /** A failure of the scan, which the listing of the trash may have met already. */
  synchronized void addOnce(FileRow row) {
    if (rows.getOrDefault("", List.of()).stream()
        .noneMatch(earlier -> earlier.reason.equals(row.reason))) {
      add(null, row);
    }
  }

  void addFailed(String name, Deletion deletion) {
    deletedBeforeFailures.addAndGet(deletion.deletedCount());
    add(name, Outcome.FAIL, deletion.describeFailure());
  }

  long deletedFiles() {
    return files(Outcome.DELETE) + deletedBeforeFailures.get();
  }

  synchronized long files(Outcome outcome) {
    return tallies(outcome).mapToLong(Tally::count).sum();
  }

  private Stream<Tally> tallies(Outcome outcome) {
    return rows.values().stream()
        .flatMap(List::stream)
        .filter(
            row -> row.verdict == outcome && !SNAPSHOT.equals(row.kind) && !REF.equals(row.kind))
        .flatMap(row -> Stream.ofNullable(row.files));
  }

  /** Name, verdict, kind, count, bytes, reason and example. The first row is the total. */
  synchronized List<List<Object>> values() {
    List<List<Object>> values = new ArrayList<>();
    long bytes = tallies(Outcome.DELETE).mapToLong(Tally::knownBytes).sum();
    values.add(
        Arrays.asList(
            null,
            "delete",
            "total",
            files(Outcome.DELETE),
            bytes,
            "all the files in the rows below that say delete",
            null));
    rows.forEach(
        (name, ofName) ->
            ofName.forEach(row -> values.add(row.valuesAfter(name.isEmpty() ? null : name))));
    return values;
  }

  /** The rows with this verdict, each as a line. */
  synchronized List<String> lines(Outcome verdict) {
    List<String> lines = new ArrayList<>();
    rows.forEach(
        (name, ofName) ->
            ofName.stream()
                .filter(row -> row.verdict == verdict)
                .forEach(row -> lines.add(describe(name, row))));
    return lines;
  }

  private static String describe(String name, FileRow row) {
    String example = row.files == null ? null : row.files.example();
    return (name.isEmpty() ? "" : name + ": ")
        + row.reason
        + (example == null ? "" : " (" + row.kind + ", such as " + example + ")");
  }

  /** The error holds the warnings too, since its caller gets no rows. */
  void throwIfFailed() {
    List<String> failures = lines(Outcome.FAIL);
    List<String> warnings = lines(Outcome.WARN);
    if (!failures.isEmpty()) {
      throw ErrorCode.VACUUM_INCOMPLETE.exception(
          "VACUUM deleted %s, and could not do the rest. Remove each cause, and run it again. %s"
              + " failed:%s%s",
          Text.count(deletedFiles(), "file"),
          Text.count(failures.size(), "row"),
          list(failures),
          warnings.isEmpty()
              ? ""
              : "\nIt also has " + Text.count(warnings.size(), "warning") + ":" + list(warnings));
    }
  }

  private static String list(List<String> lines) {
    return lines.stream()
        .limit(MOST_ROWS_IN_ERROR)
        .collect(Collectors.joining("\n", "\n", lines.size() > MOST_ROWS_IN_ERROR ? "\n…" : ""));
  }
}
