package dev.lakerail.connect;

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
 * The generated parts of docs/settings.md and docs/errors.md. To write them again:
 *
 * <pre>
 * mvn verify -Dtest=none -Dsurefire.failIfNoSpecifiedTests=false -Dit.test=ReferenceIT -Ddocs.write
 * </pre>
 */
class ReferenceIT {
  private static final String MARK =
      "<!-- The rest of this page is made from the code by ReferenceIT. -->\n";

  @Test
  void settingsPageIsCurrent() throws IOException {
    assertEndsWith(
        "settings.md",
        table("Connecting", ConnectSettings.ALL)
            + table("Drops and maintenance", GuardSettings.ALL));
  }

  @Test
  void errorsPageIsCurrent() throws IOException {
    assertEndsWith("errors.md", entries("Errors", ErrorCode.values()));
  }

  private static String table(String title, List<Setting<?>> settings) {
    return "\n## "
        + title
        + "\n\n| Key | Default | Meaning |\n| --- | --- | --- |\n"
        + settings.stream().map(ReferenceIT::row).collect(joining());
  }

  private static String row(Setting<?> setting) {
    assertThat(setting.doc()).as("the doc of " + setting.key()).isNotBlank();
    return String.format(
        "| `%s` | %s | %s |\n",
        setting.key(),
        setting.defaultText().map(text -> "`" + text + "`").orElse(""),
        setting.doc());
  }

  private static String entries(String title, ErrorCode[] codes) {
    return "\n## "
        + title
        + "\n"
        + Stream.of(codes)
            .map(
                code ->
                    "\n### LAKERAIL_"
                        + code.name()
                        + "\n\n"
                        + code.meaning()
                        + "\n\n**Fix:** "
                        + code.remedy()
                        + "\n")
            .collect(joining());
  }

  private static void assertEndsWith(String name, String generated) throws IOException {
    Path page = Build.checkout().resolve("docs").resolve(name);
    String text = Files.readString(page);
    assertThat(text).contains(MARK);
    String current = text.substring(0, text.indexOf(MARK)) + MARK + generated;
    if (Boolean.getBoolean("docs.write")) {
      Files.writeString(page, current);
    }
    assertThat(Files.readString(page))
        .as("docs/%s is stale: run ReferenceIT with -Ddocs.write", name)
        .isEqualTo(current);
  }
}
