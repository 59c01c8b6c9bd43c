package dev.lakerail.histories;

import dev.lakerail.histories.Manifests.Manifest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** The files that other tools have cut short, emptied or deleted, and what can still be read. */
final class Damage {
  private static final class Harm {
    final long since;
    final int wholeLength;
    final int entriesLeft;
    long until = Holder.NEVER;

    Harm(long since, int wholeLength, int entriesLeft) {
      this.since = since;
      this.wholeLength = wholeLength;
      this.entriesLeft = entriesLeft;
    }
  }

  private final Manifests manifests;
  private final Map<String, Harm> harms = new HashMap<>();

  Damage(Manifests manifests) {
    this.manifests = manifests;
  }

  /** Comes just before the file is harmed. */
  void add(String file, int entriesLeft, long tick) {
    int length = has(file) ? harms.get(file).wholeLength : Model.STORAGE.read(file).length;
    harms.put(file, new Harm(has(file) ? since(file) : tick, length, entriesLeft));
  }

  /** A recovery has put one of the file's earlier generations back. */
  void restored(String file, long tick) {
    if (has(file) && Model.STORAGE.read(file).length == harms.get(file).wholeLength) {
      harms.get(file).until = tick;
    }
  }

  boolean has(String file) {
    return harms.containsKey(file) && harms.get(file).until == Holder.NEVER;
  }

  long since(String file) {
    return harms.get(file).since;
  }

  /** Whether a reader that began at this tick may have found no entry that names the file. */
  boolean hides(String file, TableMetadata table, long from) {
    if (!Model.STORAGE.exists(table.metadataFileLocation())) {
      return true;
    }
    for (Snapshot snapshot : table.snapshots()) {
      String list = snapshot.manifestListLocation();
      if (list.equals(file)) {
        return false;
      }
      for (Manifest manifest : readable(list, manifests.of(snapshot), from)) {
        if (manifest.path.equals(file)
            || readable(manifest.path, manifest.added, from).contains(file)) {
          return false;
        }
      }
    }
    return !table.metadataFileLocation().equals(file);
  }

  private <T> List<T> readable(String file, List<T> entries, long from) {
    if (!Model.STORAGE.exists(file)) {
      return List.of();
    }
    Harm harm = harms.get(file);
    return harm == null || harm.until < from
        ? entries
        : entries.subList(0, Math.min(harm.entriesLeft, entries.size()));
  }
}
