package dev.lakerail.service;

import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/** What the guards do around each commit to a table. Names are the service's. */
public interface CommitHook {
  CommitHook NONE = new CommitHook() {};

  /** Sends a commit. It may send it again after a refusal that is certain. */
  default <T> T send(TableIdentifier table, List<MetadataUpdate> updates, Supplier<T> commit) {
    return commit.get();
  }

  /** Follows a commit of Iceberg's own, and returns the table as it is then. It never throws. */
  default TableMetadata afterWrite(
      TableIdentifier table, List<MetadataUpdate> updates, TableMetadata answer) {
    return answer;
  }
}
