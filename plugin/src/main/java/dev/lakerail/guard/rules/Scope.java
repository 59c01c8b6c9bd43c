package dev.lakerail.guard.rules;

import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.files.StoragePaths;

/** Which tables must be scanned for references before files may be deleted. */
public enum Scope {
  NONE,
  NAMESPACE,
  CATALOG;

  /** For a purge or a procedure. A narrow scope relies on the table lying where its name says. */
  public static Scope of(TableFacts table, GuardSettings settings) {
    return settings.scratch.matches(table.id) ? ofOneTable(table) : bySetting(table, settings);
  }

  public static Scope ofSweep(TableFacts table, GuardSettings settings) {
    return bySetting(table, settings).atLeastNamespace();
  }

  /** For a table that is dropped, and may be live again under another name. */
  public Scope atLeastNamespace() {
    return this == NONE ? NAMESPACE : this;
  }

  private static Scope bySetting(TableFacts table, GuardSettings settings) {
    if (settings.scope == GuardSettings.Scope.TABLE) {
      return ofOneTable(table);
    }
    boolean inNamespace = table.namespaceFolder() == null || table.isUnderOwnNamespace();
    return settings.scope == GuardSettings.Scope.NAMESPACE && inNamespace ? NAMESPACE : CATALOG;
  }

  private static Scope ofOneTable(TableFacts table) {
    return StoragePaths.isUnderOwnName(table.folder, table.namespaceFolder(), table.id)
        ? NONE
        : CATALOG;
  }
}
