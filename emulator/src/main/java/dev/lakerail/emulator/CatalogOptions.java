package dev.lakerail.emulator;

import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Makes a catalog from the text options that the command line and the admin route share. */
final class CatalogOptions {
  private CatalogOptions() {}

  /** An option that is empty keeps its default. */
  static EmulatedCatalog create(Emulator emulator, UnaryOperator<String> options) {
    CatalogBuilder builder = emulator.newCatalog();
    Map<String, Consumer<String>> setters =
        Map.of(
            "kind",
            value ->
                builder.kind(
                    choose(
                        "kind",
                        value,
                        Map.of(
                            "bl",
                            WarehouseKind.BIGLAKE,
                            "gs",
                            WarehouseKind.BUCKET,
                            "bq",
                            WarehouseKind.BIGQUERY))),
            "mode",
            value ->
                builder.vending(choose("mode", value, Map.of("end-user", false, "vending", true))),
            "federated",
            value -> builder.federated(flag("federated", value)),
            "project",
            builder::project,
            "catalog",
            builder::id,
            "bucket",
            value -> builder.buckets(value.replaceAll("^gs://|/$", "")),
            "location",
            builder::location);
    setters.forEach(
        (name, setter) -> {
          String value = options.apply(name).trim();
          if (!value.isEmpty()) {
            setter.accept(value);
          }
        });
    BucketOptions.check(options);
    boolean limits = isOn("commit-limits", options);
    boolean backdates = isOn("backdate-commits", options);
    EmulatedCatalog catalog = builder.create();
    catalog.behavior().limitsTableUpdates(limits).backdatesCommits(backdates);
    BucketOptions.apply(emulator.storage().settings(catalog.defaultLocation()), options);
    return catalog;
  }

  private static boolean isOn(String name, UnaryOperator<String> options) {
    String value = options.apply(name).trim();
    return !value.isEmpty() && flag(name, value);
  }

  static boolean flag(String name, String value) {
    return choose(name, value, Map.of("true", true, "false", false));
  }

  private static <T> T choose(String name, String value, Map<String, T> choices) {
    T choice = choices.get(value.toLowerCase(Locale.ROOT));
    if (choice == null) {
      throw new IllegalArgumentException(
          String.format(
              "Invalid %s '%s': use one of %s.", name, value, new TreeSet<>(choices.keySet())));
    }
    return choice;
  }
}
