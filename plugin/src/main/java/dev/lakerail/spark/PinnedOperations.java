package dev.lakerail.spark;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.storage.RenewingFileIO;
import dev.lakerail.storage.TableWatcher;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.util.SerializableSupplier;

/**
 * The operations of one table, which fail once its name belongs to another table. Iceberg's own
 * refresh a table by name, so a write that began on a dropped table would be committed to its
 * successor, with files in the wrong folder.
 *
 * <p>When that is found, the table is removed from Spark's cache, so that the statement works when
 * it is run again. Nothing here costs a request until something has failed. Thread-safe.
 */
final class PinnedOperations implements TableOperations, TableWatcher {
  private static final long CHECK_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final DynFields.UnboundField<SerializableSupplier<List<Snapshot>>> LAZY_SNAPSHOTS =
      DynFields.builder()
          .hiddenImpl(TableMetadata.class, "snapshotsSupplier")
          .defaultAlwaysNull()
          .build();

  private final TableOperations delegate;
  private final String name;
  private final Supplier<TableMetadata> loadByName;
  private final Runnable uncache;
  private final StreamReaders readers;
  private final FileIO io;
  private volatile TableMetadata own;
  private volatile boolean replaced;
  private final AtomicBoolean uncommittedWrite = new AtomicBoolean();
  private long nextCheck = System.nanoTime();

  PinnedOperations(
      TableOperations delegate,
      String name,
      Supplier<TableMetadata> loadByName,
      Runnable uncache,
      StreamReaders readers) {
    this.delegate = delegate;
    this.readers = readers;
    this.name = name;
    this.loadByName = loadByName;
    this.uncache = uncache;
    this.own = delegate.current();
    this.io = watched(delegate.io());
    watchLazySnapshots(own);
  }

  /**
   * Notes that Spark is about to write to a table. If its last write never committed, that may have
   * failed on an executor because the table was replaced, which the driver doesn't see.
   *
   * @return false if the table was therefore removed from the cache, and has to be loaded again
   */
  static boolean beginWrite(Table table) {
    TableOperations operations =
        table instanceof BaseTable ? ((BaseTable) table).operations() : null;
    if (operations instanceof PinnedOperations
        && ((PinnedOperations) operations).uncommittedWrite.getAndSet(true)) {
      ((PinnedOperations) operations).forgetTable();
      return false;
    }
    return true;
  }

  private FileIO watched(FileIO original) {
    if (!(original instanceof RenewingFileIO)) {
      return original;
    }
    // Iceberg keeps a manifest cache for each FileIO, so one that tables share has to stay shared.
    RenewingFileIO gcs = (RenewingFileIO) original;
    boolean sharesCache =
        gcs.credentials().isEmpty()
            && Boolean.parseBoolean(
                gcs.properties().get(CatalogProperties.IO_MANIFEST_CACHE_ENABLED));
    return sharesCache ? gcs : gcs.forTable(name, this);
  }

  /**
   * The service has Iceberg load older snapshots only when they are needed, and that is by name
   * too.
   */
  private void watchLazySnapshots(TableMetadata metadata) {
    SerializableSupplier<List<Snapshot>> load = LAZY_SNAPSHOTS.get(metadata);
    if (load == null || metadata.currentSnapshot() == null) {
      return;
    }
    long current = metadata.currentSnapshot().snapshotId();
    LAZY_SNAPSHOTS.set(
        metadata,
        () -> {
          List<Snapshot> snapshots = load.get();
          if (snapshots.stream().noneMatch(snapshot -> snapshot.snapshotId() == current)) {
            forgetTable();
            check();
          }
          return snapshots;
        });
  }

  @Override
  public TableMetadata current() {
    TableMetadata latest = delegate.current();
    if (isOwn(latest)) {
      own = latest;
      return latest;
    }
    return own;
  }

  @Override
  public TableMetadata refresh() {
    TableMetadata latest;
    try {
      latest = readers.refresh(delegate::refresh);
    } catch (NoSuchTableException e) {
      forgetTable();
      throw e;
    } catch (IllegalStateException e) {
      // Later releases of Iceberg compare the UUIDs themselves, and fail like this.
      check();
      throw e;
    }
    requireOwn(latest);
    return latest;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    requireOwn(delegate.current());
    try {
      delegate.commit(base, metadata);
      uncommittedWrite.set(false);
    } catch (CommitFailedException e) {
      // The commit asserts the UUID. Iceberg refreshes and retries one that adds a snapshot, but
      // not, for example, a schema change.
      if (metadata.changes().stream().noneMatch(MetadataUpdate.AddSnapshot.class::isInstance)) {
        explainIfReplaced(e);
      }
      throw e;
    }
  }

  /** The exception keeps the type and the words that it has with stock Iceberg. */
  private void explainIfReplaced(CommitFailedException failure) {
    try {
      check();
    } catch (ValidationException replacement) {
      throw new CommitFailedException(
          failure, "%s (%s)", replacement.getMessage(), failure.getMessage());
    }
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public EncryptionManager encryption() {
    return delegate.encryption();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    requireOwn(delegate.current());
    return delegate.metadataFileLocation(fileName);
  }

  @Override
  public LocationProvider locationProvider() {
    requireOwn(delegate.current());
    return delegate.locationProvider();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    return delegate.temp(uncommitted);
  }

  @Override
  public long newSnapshotId() {
    return delegate.newSnapshotId();
  }

  @Override
  public boolean requireStrictCleanup() {
    return delegate.requireStrictCleanup();
  }

  @Override
  public void forgetTable() {
    uncache.run();
  }

  /** Many files can fail at once, so the service is asked once a second at most. */
  @Override
  public synchronized void requireSameTable() {
    if (replaced || System.nanoTime() - nextCheck >= 0) {
      check();
      nextCheck = System.nanoTime() + CHECK_INTERVAL_NANOS;
    }
  }

  private void check() {
    TableMetadata latest;
    try {
      latest = replaced ? own : loadByName.get();
    } catch (RuntimeException unknown) {
      // The caller reports the failure that led here.
      return;
    }
    requireOwn(latest);
  }

  private boolean isOwn(TableMetadata metadata) {
    return Objects.equals(metadata.uuid(), own.uuid());
  }

  /**
   * The type tells Iceberg that nothing was committed, so that it deletes the files that it wrote.
   */
  private void requireOwn(TableMetadata latest) {
    if (replaced || !isOwn(latest)) {
      replaced = true;
      forgetTable();
      throw new ValidationException(
          "%s",
          ErrorCode.TABLE_REPLACED.explain(
              "Table "
                  + name
                  + " was replaced: it was dropped and created again after this session loaded it."
                  + " The new table was not changed.",
              "Run the statement again to use the new table."));
    }
  }
}
