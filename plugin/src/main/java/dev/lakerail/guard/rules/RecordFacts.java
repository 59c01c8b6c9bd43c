package dev.lakerail.guard.rules;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/** What a sweep has found out about a trash record, which anyone may have edited. */
public final class RecordFacts {
  /** What the record's metadata file turned out to be. */
  public enum Metadata {
    UNREAD,
    MISSING,
    OF_ANOTHER_TABLE,
    MATCHING
  }

  final String id;
  final Instant droppedAt;
  final boolean keepsShared;

  public Metadata metadata = Metadata.UNREAD;

  /** The scanned live tables that have the record's table id. */
  public List<TableIdentifier> liveAs = List.of();

  /** The scanned tables that are listed but can't be loaded, so that their ids are unknown. */
  public Collection<TableIdentifier> unloadable = List.of();

  public RecordFacts(String id, Instant droppedAt, boolean keepsShared) {
    this.id = id;
    this.droppedAt = droppedAt;
    this.keepsShared = keepsShared;
  }
}
