package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

@EnabledForJreRange(min = JRE.JAVA_17, disabledReason = "The connector is built for Java 17")
class HadoopConnectorTest extends EmulatorFixture {
  @Test
  void filesAreWrittenRenamedListedReadAndDeleted() throws IOException {
    EmulatedCatalog lake = catalog();
    String root = lake.defaultLocation();
    Configuration conf = new Configuration();
    emulator.hadoopConf().forEach(conf::set);

    try (FileSystem files = FileSystem.newInstance(URI.create(root), conf)) {
      for (String name : new String[] {"a", "day=1 2+3/b", "day=4/c"}) {
        try (OutputStream out = files.create(new Path(root + "/_temporary/" + name))) {
          out.write("0123456789".getBytes(UTF_8));
        }
      }
      assertThat(files.rename(new Path(root + "/_temporary"), new Path(root + "/t"))).isTrue();

      assertThat(files.listStatus(new Path(root + "/t")))
          .extracting(status -> status.getPath().getName() + " " + status.isDirectory())
          .containsExactlyInAnyOrder("a false", "day=1 2+3 true", "day=4 true");
      try (FSDataInputStream in = files.open(new Path(root + "/t/day=1 2+3/b"))) {
        in.seek(6);
        assertThat(in.readAllBytes()).asString(UTF_8).isEqualTo("6789");
      }
      assertThat(files.delete(new Path(root + "/t"), true)).isTrue();
    }

    assertThat(lake.objects()).isEmpty();
    assertThat(emulator.requests().count(Call.UNSUPPORTED)).isZero();
  }
}
