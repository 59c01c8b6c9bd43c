package dev.lakerail.guard.rules;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/** What a sweep has found out about a trash record, which anyone may have edited. Immutable. */
public final class SweepFacts {
  /** What the record's metadata file turned out to be. */
  public enum Metadata {
    UNREAD,
    MISSING,
    OF_ANOTHER_TABLE,
    MATCHING
  }

  final TableFacts table;

  /** The record as statements name it. */
  final String name;

  final Instant droppedAt;
  final boolean keepsShared;
  final Metadata metadata;

  /** The scanned live tables that have the record's table id. */
  final List<TableIdentifier> liveAs;

  /** The scanned tables that are listed but can't be loaded, so that their ids are unknown. */
  final Collection<TableIdentifier> unloadable;

  public SweepFacts(
      TableFacts table,
      String id,
      Instant droppedAt,
      boolean keepsShared,
      Metadata metadata,
      List<TableIdentifier> liveAs,
      Collection<TableIdentifier> unloadable) {
    this.table = table;
    this.name = table.catalog.names.drop(table.id, id);
    this.droppedAt = droppedAt;
    this.keepsShared = keepsShared;
    this.metadata = metadata;
    this.liveAs = liveAs;
    this.unloadable = unloadable;
  }
}
