package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.names.Names;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;

/** The properties and settings by which an owner forbids a drop, or keeps VACUUM away. */
public final class Protection {
  private static final String PROTECTED = "lakerail.protected";
  private static final String VACUUM = "lakerail.vacuum";

  /** Google's two spellings, and the value with which each switches table management on. */
  private static final Map<String, String> MANAGED_BY_GOOGLE =
      Map.of(
          "gcp.biglake.table-management.enabled", "true",
          "gcp.biglake.table-management", "enabled",
          "properties.gcp.biglake.table-management", "enabled");

  private Protection() {}

  /** The refusal to drop a table, if it is protected or may be. */
  static Optional<Verdict> againstDrop(TableFacts table, Policy policy) {
    String name = table.name();
    String namespace = table.catalog.names.namespace(Names.namespaceOf(table.id));
    Optional<String> own = keyUnless(PROTECTED, "false", table.properties);
    if (own.isPresent()) {
      String key = own.get();
      return refusal(
          name,
          "it has the property " + key,
          "run ALTER TABLE " + name + " UNSET TBLPROPERTIES (" + Names.literal(key) + ")");
    }
    Optional<String> glob = policy.settings.protect.matchInAnyCase(table.id);
    if (glob.isPresent()) {
      return refusal(
          name,
          "it matches " + glob.get() + " in lakerail.protect",
          "take it out of that catalog property");
    }
    if (table.namespace == null) {
      return Optional.of(
          Verdict.refuse(
              ErrorCode.PROTECTED,
              "Cannot drop %s: namespace %s may protect it, and the caller may not read that"
                  + " namespace. Nothing was changed. Grant roles/biglake.metadataViewer"
                  + " (permission biglake.namespaces.get) on the namespace.",
              name,
              namespace));
    }
    return ofNamespace(name, namespace, table.namespace);
  }

  /** The refusal to drop a namespace, or a table in it, if the namespace is protected. */
  public static Optional<Verdict> ofNamespace(
      String subject, String namespace, Map<String, String> properties) {
    return keyUnless(PROTECTED, "false", properties)
        .flatMap(
            key ->
                refusal(
                    subject,
                    "namespace " + namespace + " has the property " + key,
                    "run ALTER NAMESPACE "
                        + namespace
                        + " SET PROPERTIES ("
                        + Names.literal(key)
                        + "='false')"));
  }

  static Optional<Verdict> againstChange(TableFacts table) {
    return !table.catalog.federated
        ? Optional.empty()
        : Optional.of(
            Verdict.refuse(
                ErrorCode.READ_ONLY_CATALOG,
                "Cannot change %s: catalog %s is federated, so it only mirrors another catalog."
                    + " Nothing was changed. Drop or clean up the table in the catalog that it"
                    + " comes from.",
                table.name(),
                table.catalog.names.catalog()));
  }

  /** The message starts with stock Iceberg's words. */
  static Optional<Verdict> againstDeletes(TableFacts table, String action, String advice) {
    return PropertyUtil.propertyAsBoolean(table.properties, TableProperties.GC_ENABLED, true)
        ? Optional.empty()
        : Optional.of(
            Verdict.refuse(
                ErrorCode.GC_DISABLED,
                "Cannot %s: GC is disabled (gc.enabled=false) on %s, so its files may be another's."
                    + " Nothing was changed. %s",
                action,
                table.name(),
                advice));
  }

  /** An abandoned folder may hold no metadata, so its namespace can speak for it. */
  static boolean namespaceDisablesGc(TableFacts table) {
    return table.namespace != null
        && keyUnless(TableProperties.GC_ENABLED, "true", table.namespace).isPresent();
  }

  /** These keep VACUUM away, and nothing else. */
  static Optional<Verdict> againstVacuum(TableFacts table, Policy policy) {
    if (!policy.isVacuum()) {
      return Optional.empty();
    } else if (table.namespace == null) {
      return Optional.of(
          Verdict.skip("its namespace can't be read, and may have " + VACUUM + "=false"));
    }
    return keyUnless(VACUUM, "true", table.namespace)
        .map(key -> "its namespace has ")
        .or(() -> keyUnless(VACUUM, "true", table.properties).map(key -> "it has "))
        .map(who -> Verdict.skip(who + VACUUM + "=false"));
  }

  public static boolean isManagedByGoogle(Map<String, String> properties) {
    return MANAGED_BY_GOOGLE.entrySet().stream()
        .anyMatch(
            on -> bare(properties.getOrDefault(on.getKey(), "")).equalsIgnoreCase(on.getValue()));
  }

  /** Finds the key with any value but one, because whoever typed "yes" or "TRUE " meant it. */
  private static Optional<String> keyUnless(
      String key, String harmlessValue, Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(entry -> entry.getKey().strip().equalsIgnoreCase(key))
        .filter(entry -> !bare(entry.getValue()).equalsIgnoreCase(harmlessValue))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /**
   * A property's value however its key is typed, without quotes and spaces. Empty if there is none.
   */
  static String valueOf(String key, Map<String, String> properties) {
    return keyUnless(key, "", properties).map(properties::get).map(Protection::bare).orElse("");
  }

  private static String bare(String value) {
    return value.replaceAll("[\\s'\"]", "");
  }

  private static Optional<Verdict> refusal(String subject, String why, String fix) {
    return Optional.of(
        Verdict.refuse(
            ErrorCode.PROTECTED,
            "Cannot drop %s: %s. Nothing was changed. To lift the protection, %s.",
            subject,
            why,
            fix));
  }
}
