package dev.lakerail.guard.references;

import dev.lakerail.guard.files.MetadataLog;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** A live or restorable table, and the folders that it references. */
public final class ScannedTable {
  public final TableIdentifier table;
  public final String uuid;
  public final String folder;
  public final String metadataLocation;

  /** Null where they could not be found. */
  final @Nullable Set<String> externalFolders;

  public final FileIO io;

  final Set<Long> ignoredSnapshots;

  /** Null for a live table. */
  public final @Nullable TrashRecord record;

  /** A manifest or a manifest list that the scan found missing or damaged. */
  public final @Nullable String damagedFile;

  /** Null for a dropped table. */
  final @Nullable MetadataLog log;

  /**
   * The table's properties if this is a state that it reached after the scan loaded it, and else
   * null.
   */
  public final @Nullable Map<String, String> laterProperties;

  ScannedTable(ReferencedFolders live, @Nullable Map<String, String> laterProperties) {
    this.table = live.table;
    this.uuid = live.uuid;
    this.folder = live.folder;
    this.metadataLocation = live.metadataLocation;
    // An expiry may have overtaken a later state as it was read, so each check reads its paths.
    boolean unknown = laterProperties != null && (live.failure != null || live.damagedFile != null);
    this.externalFolders = unknown ? null : live.external.folders();
    this.io = live.io;
    this.record = null;
    this.ignoredSnapshots = live.ignoredSnapshots;
    this.damagedFile = live.damagedFile;
    this.log = live.log;
    this.laterProperties = laterProperties;
  }

  ScannedTable(TrashRecord record, FileIO io) {
    this.table = record.table();
    this.uuid = record.uuid();
    this.folder = record.folder();
    this.metadataLocation = record.metadataLocation();
    this.externalFolders = record.externalFolders();
    this.io = io;
    this.record = record;
    this.ignoredSnapshots = Set.of();
    this.damagedFile = null;
    this.log = null;
    this.laterProperties = null;
  }

  public boolean isLive() {
    return record == null;
  }

  public boolean isLaterState() {
    return laterProperties != null;
  }

  boolean hasPassed(String metadataFile) {
    return log != null && log.contains(metadataFile);
  }

  /** Every file that the table is known to reference lies under one of these. */
  public List<String> referencedFolders() {
    List<String> folders = new ArrayList<>(StoragePaths.homeFolders(folder));
    if (externalFolders != null) {
      folders.addAll(externalFolders);
    }
    return folders;
  }

  public String describe(Names names) {
    return record == null ? "table " + names.table(table) : "dropped table " + record.nameIn(names);
  }
}
