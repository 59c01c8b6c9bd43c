package dev.lakerail.names;

import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** The service's names as this Spark catalog's user writes them, quoted so that they stay text. */
public final class Names {
  private static final Pattern PLAIN = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

  private final String catalog;
  private final NamespaceMap map;

  public Names(String catalog, NamespaceMap map) {
    this.catalog = catalog;
    this.map = map;
  }

  public String catalog() {
    return identifier(catalog);
  }

  public String namespace(String serviceNamespace) {
    return catalog() + "." + identifier(map.toSpark(Namespace.of(serviceNamespace)).level(0));
  }

  public String table(TableIdentifier table) {
    return namespace(namespaceOf(table)) + "." + identifier(table.name());
  }

  /** How UNDROP and PURGE DROPPED TABLE name one drop. */
  public String drop(TableIdentifier table, String recordId) {
    return table(table) + " WITH ID " + literal(recordId);
  }

  /** A call of one of Iceberg's procedures on a table. The further arguments are SQL. */
  public String call(String procedure, TableIdentifier table, String... arguments) {
    StringJoiner call =
        new StringJoiner(", ", "CALL " + catalog() + ".system." + procedure + "(", ")");
    call.add("table => " + literal(table(table)));
    List.of(arguments).forEach(call::add);
    return call.toString();
  }

  public static String namespaceOf(TableIdentifier table) {
    return table.namespace().level(0);
  }

  /** A dollar sign is escaped because Spark substitutes variables inside literals too. */
  public static String literal(String text) {
    return "'"
        + text.replace("\\", "\\\\")
            .replace("'", "\\'")
            .replace("$", "\\u0024")
            .replace("\n", "\\n")
            .replace("\r", "\\r")
        + "'";
  }

  public static String identifier(String name) {
    return PLAIN.matcher(name).matches() ? name : "`" + name.replace("`", "``") + "`";
  }
}
