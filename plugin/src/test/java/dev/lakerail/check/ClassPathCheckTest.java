package dev.lakerail.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.connect.LakerailException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real Iceberg, with a jar of repeated classes before it or behind it. */
class ClassPathCheckTest {
  private static final ClassLoader REAL = ClassPathCheckTest.class.getClassLoader();
  private static final String TABLE = "org/apache/iceberg/Table.class";

  @TempDir private Path folder;

  @Test
  void icebergOfTheBuildPassesWithoutAWarning() {
    assertThat(ClassPathCheck.inspect(REAL)).isEmpty();
  }

  @Test
  void secondIcebergBehindSparksIsAWarning() throws IOException {
    assertThat(ClassPathCheck.inspect(new WithJar(hiveRuntime(), false)))
        .singleElement()
        .asString()
        .contains("more than once", "iceberg-hive-runtime.jar")
        .containsPattern("Lakerail uses only \\S+/iceberg-spark-runtime");
  }

  @Test
  void secondIcebergThatSuppliesSomeOfTheClassesIsRefused() throws IOException {
    URL hive = hiveRuntime();

    assertThatThrownBy(() -> ClassPathCheck.inspect(new WithJar(hive, true)))
        .isInstanceOf(LakerailException.class)
        .hasMessageContainingAll("1.6.1", "iceberg-hive-runtime.jar", "first on the class path");
  }

  private URL hiveRuntime() throws IOException {
    byte[] build = "git.build.version=1.6.1".getBytes(StandardCharsets.UTF_8);
    return jar(
        "iceberg-hive-runtime.jar", Map.of(TABLE, bytes(TABLE), "iceberg-build.properties", build));
  }

  private URL jar(String name, Map<String, byte[]> entries) throws IOException {
    // As in a Maven repository, where the jar's own path has the package's name in it.
    Path jar = Files.createDirectories(folder.resolve("org/apache/iceberg")).resolve(name);
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue());
      }
    }
    return jar.toUri().toURL();
  }

  private static byte[] bytes(String resource) throws IOException {
    try (InputStream code = REAL.getResourceAsStream(resource)) {
      return code.readAllBytes();
    }
  }

  /** The test's class path, whose resources include those of one more jar. */
  private static final class WithJar extends URLClassLoader {
    private final boolean first;

    WithJar(URL jar, boolean first) {
      super(new URL[] {jar}, REAL);
      this.first = first;
    }

    @Override
    public URL getResource(String name) {
      return first && findResource(name) != null ? findResource(name) : super.getResource(name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
      List<URL> copies = new ArrayList<>(Collections.list(REAL.getResources(name)));
      copies.addAll(first ? 0 : copies.size(), Collections.list(findResources(name)));
      return Collections.enumeration(copies);
    }
  }
}
