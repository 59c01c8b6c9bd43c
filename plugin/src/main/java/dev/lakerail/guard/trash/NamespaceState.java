package dev.lakerail.guard.trash;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** A namespace's properties at one moment: its location, its protection and its trash. */
public final class NamespaceState {
  public final String name;
  public final Map<String, String> properties;
  public final @Nullable String folder;

  /** Oldest first. */
  public final List<TrashRecord> records = new ArrayList<>();

  /** The ids of records in a later format. Which files they need is unknown. */
  public final List<String> newerRecords = new ArrayList<>();

  /** The ids of values that are no record in any format, and restore nothing. */
  public final List<String> brokenRecords = new ArrayList<>();

  /** Broken records that still say which table they mean, and so go on holding its files. */
  private final List<TrashRecord> misdatedRecords = new ArrayList<>();

  /** The keys of notes that arrived after their record was removed. They mean nothing. */
  final Set<String> strayNotes = new HashSet<>();

  public NamespaceState(String name, Map<String, String> properties) {
    this.name = name;
    this.properties = properties;
    String location = properties.get("location");
    this.folder = location == null ? null : StoragePaths.folder(location);
    Map<String, String> values = new TreeMap<>();
    Map<String, Set<String>> notes = new HashMap<>();
    PropertyUtil.propertiesWithPrefix(properties, TrashRecord.KEY_PREFIX)
        .forEach(
            (key, value) -> {
              Matcher note = Notes.KEY.matcher(key);
              if (!note.matches()) {
                values.put(key, value);
              } else if (properties.containsKey(TrashRecord.KEY_PREFIX + note.group(1))) {
                notes.computeIfAbsent(note.group(1), id -> new HashSet<>()).add(note.group(2));
              } else {
                strayNotes.add(TrashRecord.KEY_PREFIX + key);
              }
            });
    values.forEach((id, value) -> parse(id, value, notes.getOrDefault(id, Set.of())));
    records.sort(Comparator.comparing(TrashRecord::droppedAt));
  }

  public static NamespaceState read(Service service, String namespace) {
    return new NamespaceState(namespace, service.namespaceProperties(namespace));
  }

  /** Empty if the caller may not read the namespace. One that does not exist has no properties. */
  public static Optional<NamespaceState> tryRead(Service service, String namespace) {
    try {
      return Optional.of(read(service, namespace));
    } catch (NoSuchNamespaceException e) {
      return Optional.of(new NamespaceState(namespace, Map.of()));
    } catch (ForbiddenException e) {
      return Optional.empty();
    }
  }

  private void parse(String id, String value, Set<String> notes) {
    try {
      ObjectNode json = (ObjectNode) JsonUtil.mapper().readTree(value);
      if (JsonUtil.getInt("v", json) > TrashRecord.FORMAT) {
        newerRecords.add(id);
      } else {
        TrashRecord record = new TrashRecord(name, id, json, notes);
        if (record.hasValidTimes()) {
          records.add(record);
        } else {
          brokenRecords.add(id);
          misdatedRecords.add(record);
        }
      }
    } catch (IOException | RuntimeException e) {
      brokenRecords.add(id);
    }
  }

  /** The records under other keys than the trash's. A value that is no record is passed over. */
  List<TrashRecord> recordsUnder(String keyPrefix) {
    Map<String, String> asTrash = new HashMap<>();
    PropertyUtil.propertiesWithPrefix(properties, keyPrefix)
        .forEach((id, value) -> asTrash.put(TrashRecord.KEY_PREFIX + id, value));
    return new NamespaceState(name, asTrash).records;
  }

  /** The records that a recovery has taken out of the trash, until its table is live and whole. */
  List<TrashRecord> recovering() {
    return Lists.transform(recordsUnder(TrashRecord.RECOVERING_PREFIX), TrashRecord::recovering);
  }

  /** The records of one table folder, those of a recovery included. Oldest first. */
  public List<TrashRecord> recordsOf(String tableFolder) {
    return Stream.concat(records.stream(), recovering().stream())
        .filter(record -> record.folder().equals(tableFolder))
        .sorted(Comparator.comparing(TrashRecord::droppedAt))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** The records whose tables have all of their files, and must keep them. */
  public List<TrashRecord> recordsThatKeepFiles() {
    return Stream.concat(records.stream(), misdatedRecords.stream())
        .filter(TrashRecord::keepsItsFiles)
        .collect(Collectors.toList());
  }

  /** Whether the record is stored, exactly so. */
  public boolean holds(TrashRecord record) {
    return current(record).filter(stored -> stored.value().equals(record.value())).isPresent();
  }

  /** The record as it is stored here. */
  public Optional<TrashRecord> current(TrashRecord record) {
    return records.stream().filter(stored -> stored.id().equals(record.id())).findAny();
  }

  public List<TrashRecord> matching(Predicate<TrashRecord> test) {
    return records.stream().filter(test).collect(Collectors.toList());
  }

  /** The newest drop of a name, or the one with the id. */
  public TrashRecord find(TableIdentifier table, @Nullable String id, Names names) {
    List<TrashRecord> found =
        matching(
            record ->
                record.table().equals(table) && (id == null || record.id().equalsIgnoreCase(id)));
    if (found.isEmpty()) {
      throw ErrorCode.NOT_IN_TRASH.exception(
          "The trash has no readable record of %1$s%2$s. Nothing was changed. SHOW TABLES DROPPED"
              + " IN %3$s lists what it has. If the table was purged, or dropped by another client,"
              + " UNDROP TABLE %1$s FROM STORAGE may bring it back.",
          names.table(table),
          id == null ? "" : " with id " + Names.literal(id),
          names.namespace(name));
    }
    return Iterables.getLast(found);
  }

  /** Whether the record is stored, in this form or as a sweep has changed it. */
  public boolean hasId(TrashRecord record) {
    return properties.containsKey(record.key());
  }

  public NamespaceState with(TrashRecord added) {
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(added.properties());
    return new NamespaceState(name, all);
  }

  public NamespaceState without(Collection<TrashRecord> removed) {
    Map<String, String> left = new HashMap<>(properties);
    removed.forEach(record -> left.remove(record.key()));
    return new NamespaceState(name, left);
  }
}
