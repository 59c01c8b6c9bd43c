package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Session;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/**
 * Purges that find the read share spent are finished by this JVM, under the tokens from before
 * their drops.
 */
class PurgeBurstIT extends Scene {
  @Test
  void editorWithNoStorageAccessHasEveryPurgeFinished() throws InterruptedException {
    List<Table> tables =
        Stream.of("s.a", "s.b", "s.c")
            .map(name -> other.create(name, 1))
            .collect(Collectors.toList());
    Identity editor = service.member("editor");
    editor.grant(Role.EDITOR, service.resource());
    Session job = lake.lakerail().as(editor).with("lakerail.guard.reads-per-minute", "30").start();

    tables.forEach(table -> job.sql("DROP TABLE %s PURGE", table.name()));

    for (int i = 0; i < 600 && service.namespaceProperties("s").size() > 1; i++) {
      Thread.sleep(50);
    }
    assertThat(logs.warnings()).anyMatch(line -> line.contains("within about a minute"));
    assertThat(service.objects()).isEmpty();
    assertThat(trash()).isEmpty();
  }
}
