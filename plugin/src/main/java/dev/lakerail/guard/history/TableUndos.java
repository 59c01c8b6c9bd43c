package dev.lakerail.guard.history;

import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.LoadedTable;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;

/** What a statement on many tables undoes in each of them. Its methods run on many threads. */
interface TableUndos {
  /** Empty if the table gets no row. Throws if the table can't be undone. */
  Optional<PendingUndo> plan(TableIdentifier table, LoadedTable loaded);

  boolean undoes(TrashRecord drop);
}
