package dev.lakerail.guard.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import org.junit.jupiter.api.Test;

class VacuumReportTest {
  @Test
  void warningGivesAnExampleOnlyWhereItHasOne() {
    VacuumReport report = new VacuumReport();
    Tally missing = new Tally();
    missing.add("gs://b/a", 1);
    report.add("a", new FileRow(Outcome.WARN, "missing_file", missing, "restore it"));
    report.add("b", new FileRow(Outcome.WARN, "small_files", Tally.of(200, 200), "compact it"));

    assertThat(report.lines(Outcome.WARN))
        .containsExactly("a: restore it (missing_file, such as gs://b/a)", "b: compact it");
  }
}
