package dev.lakerail.guard.rules;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What is known of a live table that is to be dropped. Immutable. */
public final class DropFacts {
  public final TableFacts table;

  /** Why the table has no metadata to go by, as a clause. */
  final @Nullable String damage;

  /** Why the drop can't be recorded in the trash, as a clause. */
  public final @Nullable String whyNoRecord;

  public final CheckedFiles checked;

  public DropFacts(
      TableFacts table,
      @Nullable String damage,
      @Nullable String whyNoRecord,
      CheckedFiles checked) {
    this.table = table;
    this.damage = damage;
    this.whyNoRecord = whyNoRecord;
    this.checked = checked;
  }

  public DropFacts with(TableFacts read, CheckedFiles found) {
    return new DropFacts(read, damage, whyNoRecord, found);
  }

  public DropFacts withNamespace(@Nullable Map<String, String> properties) {
    return with(table.withNamespace(properties), checked);
  }

  public DropFacts withoutRecord(String why) {
    return new DropFacts(table, damage, why, checked);
  }
}
