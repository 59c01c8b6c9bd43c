package dev.lakerail.connect;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.config.Setting;
import dev.lakerail.testing.Build;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The generated part of docs/reference.md. To write it again:
 *
 * <pre>
 * mvn verify -Dtest=none -Dsurefire.failIfNoSpecifiedTests=false -Dit.test=ReferenceIT -Ddocs.write
 * </pre>
 */
class ReferenceIT {
  private static final String MARK =
      "<!-- The rest of this page is made from the code by ReferenceIT. -->\n";

  @Test
  void referenceIsCurrent() throws IOException {
    Path page = Build.checkout().resolve("docs/reference.md");
    String text = Files.readString(page);
    assertThat(text).contains(MARK);
    String current =
        text.substring(0, text.indexOf(MARK))
            + MARK
            + settings("The connection's settings", ConnectSettings.ALL)
            + settings("The guards' settings", GuardSettings.ALL)
            + errors();
    if (Boolean.getBoolean("docs.write")) {
      Files.writeString(page, current);
    }

    assertThat(Files.readString(page))
        .as("docs/reference.md is stale: run ReferenceIT with -Ddocs.write")
        .isEqualTo(current);
  }

  private static String settings(String title, List<Setting<?>> settings) {
    return heading(title, "Key", "Default", "Meaning")
        + settings.stream().map(ReferenceIT::setting).collect(joining());
  }

  private static String setting(Setting<?> setting) {
    assertThat(setting.doc()).as("the doc of " + setting.key()).isNotBlank();
    return row(
        code(setting.key()),
        setting.defaultText().map(ReferenceIT::code).orElse(""),
        setting.doc());
  }

  private static String errors() {
    return heading("Errors", "Code", "Meaning", "Fix")
        + Stream.of(ErrorCode.values())
            .sorted(comparing(ErrorCode::name))
            .map(error -> row(code("LAKERAIL_" + error.name()), error.meaning(), error.remedy()))
            .collect(joining());
  }

  private static String heading(String title, String... columns) {
    return "\n## " + title + "\n\n" + row(columns) + "|" + " --- |".repeat(columns.length) + "\n";
  }

  private static String row(String... cells) {
    return Stream.of(cells)
        .map(cell -> cell.replace("|", "\\|"))
        .collect(joining(" | ", "| ", " |\n"));
  }

  private static String code(String text) {
    return "`" + text + "`";
  }
}
