package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.Service;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/** Gathers the restorable tables of one scan. A record counts once any round has seen it. */
final class TrashReader {
  final Map<String, NamespaceState> states = new ConcurrentHashMap<>();
  final Map<String, ScannedTable> restorable = new ConcurrentHashMap<>();

  private final Service service;
  private final ScanFailures failures;
  private final Set<String> seenKeys = ConcurrentHashMap.newKeySet();

  TrashReader(Service service, ScanFailures failures) {
    this.service = service;
    this.failures = failures;
  }

  /** Returns the records that no earlier call saw. */
  List<TrashRecord> read(Collection<String> namespaces) {
    Queue<TrashRecord> unseen = new ConcurrentLinkedQueue<>();
    Parallel.forEach(
        namespaces,
        namespace -> {
          try {
            NamespaceState state = NamespaceState.read(service, namespace);
            accept(state);
            unseen.addAll(state.matching(record -> seenKeys.add(key(record))));
          } catch (NoSuchNamespaceException e) {
            states.remove(namespace);
          } catch (RuntimeException e) {
            Parallel.checkCancelled();
            failures.addNamespace(namespace, Text.clause(e));
          }
        });
    return List.copyOf(unseen);
  }

  private void accept(NamespaceState state) {
    states.put(state.name, state);
    state.newerRecords.forEach(id -> failures.addNewerRecord(state.name, id));
    for (TrashRecord record : state.recordsThatKeepFiles()) {
      restorable.put(key(record), new ScannedTable(record, service.callerStorage()));
    }
  }

  private static String key(TrashRecord record) {
    return record.namespace() + " " + record.id();
  }
}
