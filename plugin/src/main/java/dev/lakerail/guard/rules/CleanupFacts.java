package dev.lakerail.guard.rules;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What is known of a live table, or an abandoned folder, that is to be cleaned. Immutable. */
public final class CleanupFacts {
  public final TableFacts table;

  /** What is to be done, in the words of stock Iceberg's refusal. */
  final String action;

  final boolean mayChange;

  /** A metadata file in the folder that is newer than the catalog's. */
  final @Nullable String newerMetadata;

  public CleanupFacts(
      TableFacts table, String action, boolean mayChange, @Nullable String newerMetadata) {
    this.table = table;
    this.action = action;
    this.mayChange = mayChange;
    this.newerMetadata = newerMetadata;
  }

  public CleanupFacts with(UnaryOperator<TableFacts> change) {
    return new CleanupFacts(change.apply(table), action, mayChange, newerMetadata);
  }

  public CleanupFacts behind(@Nullable String metadataFile) {
    return new CleanupFacts(table, action, mayChange, metadataFile);
  }
}
