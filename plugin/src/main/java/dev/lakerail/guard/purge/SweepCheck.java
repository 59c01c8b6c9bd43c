package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.RecordFacts;
import dev.lakerail.guard.rules.Scope;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/** Gathers the facts about a sweep's records, and has each one decided. Reads only. */
public final class SweepCheck {
  private final Service service;
  private final Names names;
  private final TableFiles tableFiles;
  private final ReferenceCheck references;
  private final OwnerCheck owners;
  private final Policy policy;
  private final Time time;

  public SweepCheck(
      Service service,
      Names names,
      TableFiles tableFiles,
      ReferenceCheck references,
      OwnerCheck owners,
      Policy policy,
      Time time) {
    this.service = service;
    this.names = names;
    this.tableFiles = tableFiles;
    this.references = references;
    this.owners = owners;
    this.policy = policy;
    this.time = time;
  }

  SweepEntry newEntry(TrashRecord record, NamespaceState namespace) {
    return new SweepEntry(
        record,
        new Facts(record.table(), names, service.warehouse())
            .federated(service.isFederated())
            .namespace(namespace.properties));
  }

  /** Holds the record against the metadata file that it names, and reads that table's files. */
  void load(SweepEntry entry) {
    TrashRecord record = entry.record;
    // No token is vended for a dropped table.
    FileIO io = service.callerStorage();
    try {
      TableMetadata metadata = MetadataFiles.metadata(io, record.metadataLocation()).orElse(null);
      if (metadata == null) {
        entry.recordFacts.metadata = RecordFacts.Metadata.MISSING;
      } else if (!record.uuid().equals(metadata.uuid())
          || !record.folder().equals(StoragePaths.folder(metadata.location()))) {
        entry.recordFacts.metadata = RecordFacts.Metadata.OF_ANOTHER_TABLE;
      } else {
        entry.recordFacts.metadata = RecordFacts.Metadata.MATCHING;
        owners.addMarkers(owners.addNamespaces(entry.facts.metadata(metadata)), io);
        if (scope(entry) != Scope.NONE) {
          entry.facts.files(tableFiles.toPurge(metadata, io));
        }
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      entry.recordFacts.metadata = RecordFacts.Metadata.UNREAD;
      entry.facts.whyFilesUnknown(
          "its files can't be read with the caller's own storage access (" + Text.clause(e) + ")");
    }
    if (scope(entry) == Scope.NONE) {
      entry.verdict = DeletionRules.decide(Operation.SWEEP, entry.facts, policy, time.now());
    }
  }

  Scope scope(SweepEntry entry) {
    return DeletionRules.scope(Operation.SWEEP, entry.facts, policy, time.now());
  }

  void gather(SweepEntry entry, Scan scan) {
    TrashRecord record = entry.record;
    entry.check =
        scan.checkLatest(
            latest -> {
              entry.checkedAgainst = latest;
              entry.recordFacts.liveAs =
                  Lists.transform(latest.liveWithUuid(record.uuid()), live -> live.table);
              entry.recordFacts.unloadable = latest.unloadable;
              return references.check(
                  latest,
                  record.folder(),
                  service.callerStorage(),
                  other ->
                      other.record != null
                          && other.record.id().equals(record.id())
                          && other.table.equals(record.table()));
            });
  }

  /** Just before a table's files go, takes in what has changed since it was decided on. */
  void confirm(SweepEntry entry, Scan scan, Set<String> going) {
    owners.addMarkers(entry.facts, service.callerStorage());
    if (!scan.latest().equals(entry.checkedAgainst)) {
      gather(entry, scan);
    }
    decide(entry, going);
  }

  /** Tables that are swept together don't block each other, so one refusal can lead to others. */
  void decide(List<SweepEntry> entries) {
    List<SweepEntry> open = open(entries);
    int before;
    do {
      before = open.size();
      Set<String> going = idsOf(open);
      open.forEach(entry -> decide(entry, going));
      open = open(open);
    } while (open.size() < before);
  }

  private void decide(SweepEntry entry, Set<String> going) {
    CheckResult check = Objects.requireNonNull(entry.check);
    entry.facts.check(
        check.withClaims(
            check.claims.stream()
                .filter(claim -> claim.recordId == null || !going.contains(claim.recordId))
                .collect(Collectors.toList())));
    entry.verdict = DeletionRules.decide(Operation.SWEEP, entry.facts, policy, time.now());
  }

  static Set<String> idsOf(List<SweepEntry> entries) {
    return entries.stream()
        .map(entry -> entry.record.id())
        .collect(Collectors.toCollection(ConcurrentHashMap::newKeySet));
  }

  /** Notes which of the tables that go together would cost another its files. */
  static void linkOwners(List<SweepEntry> going) {
    Map<String, SweepEntry> byId = new HashMap<>();
    going.forEach(entry -> byId.put(entry.record.id(), entry));
    for (SweepEntry owner : going) {
      Objects.requireNonNull(owner.check).claims.stream()
          .flatMap(claim -> Stream.ofNullable(byId.get(claim.recordId)))
          .forEach(referencing -> referencing.owners.add(owner));
    }
  }

  static List<SweepEntry> open(List<SweepEntry> entries) {
    return entries.stream().filter(SweepEntry::isOpen).collect(Collectors.toList());
  }
}
