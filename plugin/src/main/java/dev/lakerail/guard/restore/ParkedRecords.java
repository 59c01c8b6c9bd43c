package dev.lakerail.guard.restore;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Hides the record of a pending or interrupted purge from every sweep while its table is recovered.
 *
 * <p>No state of a record would do: a sweep takes up a purge, and UNDROP would register a plain
 * drop that still lacks files. So the record moves to a key that neither reads, in this release or
 * an earlier one. A recovery that was killed finds it there again, with its id and its metadata
 * file.
 */
final class ParkedRecords {
  private static final String KEY_PREFIX = "lakerail.recovering.";
  private static final int ATTEMPTS = 3;

  private final Service service;
  private final NamespaceState namespace;
  private final String folder;
  private final List<TrashRecord> moved = new ArrayList<>();

  /** For the records of one table folder, as the namespace had them when the recovery began. */
  ParkedRecords(Service service, NamespaceState namespace, String folder) {
    this.service = service;
    this.namespace = namespace;
    this.folder = folder;
  }

  /** The namespace's records, parked ones included, oldest first. */
  static List<TrashRecord> withTrash(NamespaceState namespace) {
    return Stream.concat(namespace.records.stream(), parked(namespace).stream())
        .sorted(Comparator.comparing(TrashRecord::droppedAt))
        .collect(Collectors.toList());
  }

  private static List<TrashRecord> parked(NamespaceState namespace) {
    Map<String, String> asTrash = new HashMap<>();
    namespace.properties.forEach(
        (key, value) -> {
          if (key.startsWith(KEY_PREFIX)) {
            asTrash.put(TrashRecord.KEY_PREFIX + key.substring(KEY_PREFIX.length()), value);
          }
        });
    return new NamespaceState(namespace.name, asTrash).records;
  }

  /** Whether a purge of the folder has begun, so that another client may be deleting now. */
  boolean purgeHasBegun() {
    return ofFolder().anyMatch(TrashRecord::isBeingPurged);
  }

  /** Reads the namespace back, since a sweep's update at the same moment can undo the move. */
  void park() {
    List<TrashRecord> pending = pendingIn(namespace);
    for (int attempt = 0; !pending.isEmpty(); attempt++) {
      if (attempt == ATTEMPTS) {
        throw ErrorCode.RECOVERY_INCOMPLETE.exception(
            "Cannot recover the table in %s: a sweep keeps taking up its purge. No file was brought"
                + " back. Let the sweep finish, and run the statement again.",
            folder);
      }
      move(pending);
      moved.clear();
      moved.addAll(pending);
      pending = pendingIn(NamespaceState.read(service, namespace.name));
    }
  }

  /**
   * Once the table is registered, a plain drop's record goes too, as does one that a sweep wrote
   * back.
   */
  void parkAll() {
    List<TrashRecord> all = ofFolder().collect(Collectors.toList());
    if (!all.isEmpty()) {
      move(all);
    }
  }

  private void move(List<TrashRecord> records) {
    Map<String, String> parked = new HashMap<>();
    records.forEach(
        record -> parked.put(parkedKey(record), record.inState(TrashRecord.State.PURGING).value()));
    service.updateNamespace(
        namespace.name,
        parked,
        records.stream()
            .flatMap(record -> record.properties().keySet().stream())
            .collect(Collectors.toSet()));
  }

  private List<TrashRecord> pendingIn(NamespaceState state) {
    return state.matching(record -> record.folder().equals(folder) && !record.isPlainDrop());
  }

  /** After a recovery that changed nothing, the purge is pending again. */
  void putBack() {
    if (!moved.isEmpty()) {
      service.updateNamespace(
          namespace.name,
          moved.stream().collect(Collectors.toMap(TrashRecord::key, TrashRecord::value)),
          moved.stream().map(ParkedRecords::parkedKey).collect(Collectors.toSet()));
    }
  }

  /** Writes a plain drop in the place of the folder's records, parked or not. */
  void replaceWith(TrashRecord successor) {
    service.updateNamespace(
        namespace.name,
        Map.of(successor.key(), successor.value()),
        ofFolder()
            .flatMap(
                record ->
                    Stream.concat(
                        record.properties().keySet().stream(), Stream.of(parkedKey(record))))
            .filter(key -> !key.equals(successor.key()))
            .collect(Collectors.toSet()));
  }

  /** The last step of a recovery, since a repeat of the statement may need a record's id. */
  void removeParked() {
    Set<String> keys = ofFolder().map(ParkedRecords::parkedKey).collect(Collectors.toSet());
    if (!keys.isEmpty()) {
      service.updateNamespace(namespace.name, Map.of(), keys);
    }
  }

  private Stream<TrashRecord> ofFolder() {
    return withTrash(namespace).stream().filter(record -> record.folder().equals(folder));
  }

  private static String parkedKey(TrashRecord record) {
    return KEY_PREFIX + record.id();
  }
}
