package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakerail.testing.Build;
import dev.lakerail.testing.Outcome;
import dev.lakerail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The script {@code ./demo}, run from another folder. */
class DemoIT {
  private final Path folder = Scratch.folder("demo");

  @BeforeEach
  void onlyInThePlainBuild() {
    assumeTrue(Build.isPlain(), "the demo runs on Spark 3.5 with Scala 2.12");
  }

  @Tag("slow")
  @Test
  void tourShowsEachFeatureWithoutNoiseAndLeavesNothingBehind() {
    Outcome tour = demo("").succeeded();

    assertThat(tour.stdout().replaceAll("\\s+", " "))
        .containsSubsequence(
            String.join(" ", WalkthroughJob.LINES),
            String.join(" ", WalkthroughJob.LINES),
            "files, 0 are left",
            "the us-central1 endpoint, the project to bill (acme-data)",
            "> DROP TABLE backup PURGE Refused:",
            "base_table still has the ids 1 3 5.",
            "PURGE DRY RUN",
            "manifest",
            "newdata is back, with the ids 3 4 5 6.",
            "Its folder has 0 files now",
            "newdata is back from the purge, with the ids 3 4 5 6.",
            "> REVERT APPLICATION",
            "newdata has the ids 3 4 5 6 again, and base_table 1 3 5.",
            "> DROP TABLE newdata Refused:",
            "|alias",
            "|abandoned_folder",
            "system.register_table",
            "orders is back, with the ids 7 8 9.",
            "> VACUUM CATALOG lake",
            "|orphan",
            "|snapshot",
            "After VACUUM, base_table has the ids 1 3 5.",
            "Its writer thinned the history")
        .containsPattern("Of (\\d+) files, \\1 are left")
        .contains("Warning: Lakerail has thinned")
        .containsOnlyOnce("Warning")
        .doesNotContain("WARN", "INFO");
    assertThat(tour.stderr().lines()).allMatch(line -> line.startsWith("Picked up JAVA_TOOL"));
    assertThat(folder).isEmptyDirectory();
  }

  @Tag("slow")
  @Test
  void shellRunsStatementsAsPeopleTypeThemAndOutlivesAnError() {
    String typed =
        String.join(
            "\n",
            "DROP TABLE orders; SELECT * FROM orders; -- it's gone; isn't it?",
            "UNDROP TABLE",
            "  orders;;",
            "SELECT concat('a;\\'', sum(id)) /* ; */ AS `b;` FROM orders;",
            "SELECT 40 + 2 AS last");

    assertThat(demo(typed, "shell").succeeded().stdout())
        .containsSubsequence("lake> OK", "Error: [TABLE_OR_VIEW_NOT_FOUND]", "|a;'6|", "|42  |")
        .containsOnlyOnce("Error:");
  }

  @Test
  void otherArgumentsGetTheUsage() {
    assertThat(demo("", "--help").failed().stderr()).contains("Usage: ./demo [shell]");
  }

  private Outcome demo(String stdin, String... args) {
    ProcessBuilder process = new ProcessBuilder(Build.checkout().resolve("demo").toString());
    process.command().addAll(List.of(args));
    process.environment().put("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + folder);
    return Outcome.of(process.directory(folder.toFile()), stdin);
  }
}
