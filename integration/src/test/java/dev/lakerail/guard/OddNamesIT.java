package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.testing.Mode;
import java.time.Duration;
import java.util.Set;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Names that are nearly another table's, or that hold characters which mean something in a URI. */
class OddNamesIT extends Scene {
  @Test
  void dropThatMissesByLetterCaseWarns() {
    other.create("s.Carts");

    spark.sql("DROP TABLE IF EXISTS s.carts PURGE");
    spark.sql("DROP TABLE IF EXISTS S.Carts");
    spark.sql("DROP TABLE IF EXISTS s.carts PURGE KEEP SHARED");
    spark.sql("DROP TABLE IF EXISTS s.orders");

    assertThat(logs.warnings())
        .hasSize(3)
        .allMatch(line -> line.endsWith("Did you mean lake.s.Carts?"));
    assertThat(service.tables("s")).containsExactly("Carts");
  }

  @ParameterizedTest
  @EnumSource
  void uriCharactersInATablesNameStayText(Mode mode) {
    use(mode);
    String name = "s.`a#1?b %41+&=;:@[x]*{y}`";
    Table neighbour = other.create("s.ab", 1);
    Set<String> neighbours = Set.copyOf(objects(neighbour));
    spark.sql("CREATE TABLE %s AS SELECT 1L AS id", name);
    Table table = other.load(name.replace("`", ""));
    String orphan = orphanIn(table);
    clock.sleep(Duration.ofDays(4));

    spark.sql("VACUUM TABLE %s", name);
    assertThat(objects(table)).doesNotContain(orphan);
    spark.sql("DROP TABLE %s PURGE", name);
    assertThat(objects(table)).isEmpty();
    spark.sql("UNDROP TABLE %s FROM STORAGE", name);

    assertThat(spark.ids(name)).containsExactly(1L);
    assertThat(objects(neighbour)).isEqualTo(neighbours);
  }
}
