package dev.lakerail.guard.trash;

import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.names.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * One drop, stored as one property of its namespace. Anyone who may update the namespace can edit
 * it, so the sweep verifies it against the table's metadata. Immutable; {@code docs/internals.md}
 * has the format.
 */
public final class TrashRecord {
  public enum State {
    /** A plain drop. */
    DROPPED,
    /** A purge that the sweep takes up after {@link #purgeAfter}. */
    GRACE,
    /** A purge that could not be checked. */
    DEFERRED,
    /** Checked, and its files are being deleted. */
    PURGING,
    /**
     * Its files are coming back from soft delete. It has a key that no sweep and no UNDROP reads.
     */
    RECOVERING
  }

  public static final String KEY_PREFIX = "lakerail.trash.";
  public static final String RECOVERING_PREFIX = "lakerail.recovering.";
  static final int FORMAT = 1;

  private static final int MOST_FOLDER_CHARACTERS = 400;
  private static final Instant LATEST_TIME = Instant.parse("9999-12-31T00:00:00Z");

  private final String namespace;
  private final String id;

  /** The value of the record's own property. */
  private final ObjectNode stored;

  /** The notes that are properties of their own. */
  private final Set<String> notes;

  /** The record with all its notes applied. */
  private final ObjectNode json;

  private final TableIdentifier table;
  private final State state;
  private final Instant droppedAt;
  private final String uuid;
  private final String folder;
  private final String metadataLocation;
  private final @Nullable Set<String> externalFolders;

  /** Throws if a field is missing or malformed. Fields that it doesn't know are carried along. */
  TrashRecord(String namespace, String id, ObjectNode stored, Set<String> notes) {
    this.namespace = namespace;
    this.id = id;
    this.stored = stored;
    this.notes = Set.copyOf(notes);
    this.json = Notes.apply(stored, allNotes());
    this.table = TableIdentifier.of(namespace, JsonUtil.getString("name", json));
    this.state = State.valueOf(JsonUtil.getString("state", json).toUpperCase(Locale.ROOT));
    this.droppedAt = Instant.ofEpochMilli(JsonUtil.getLong("at", json));
    this.uuid = JsonUtil.getString("uuid", json);
    String location = JsonUtil.getString("location", json);
    this.folder = StoragePaths.folder(location);
    String metadata = JsonUtil.getString("metadata", json);
    this.metadataLocation = metadata.contains(":/") ? metadata : location + "/" + metadata;
    this.externalFolders =
        json.has("reaches")
            ? JsonUtil.getStringList("reaches", json).stream()
                .map(StoragePaths::folder)
                .collect(Collectors.toSet())
            : null;
    if (state == State.GRACE) {
      JsonUtil.getLong("after", json);
    }
  }

  public static TrashRecord ofDrop(
      TableIdentifier table,
      TableMetadata metadata,
      @Nullable Set<String> externalFolders,
      String by,
      Instant now) {
    String prefix = metadata.location() + "/";
    String file = metadata.metadataFileLocation();
    ObjectNode json =
        JsonUtil.mapper()
            .createObjectNode()
            .put("v", FORMAT)
            .put("name", table.name())
            .put("uuid", metadata.uuid())
            .put("location", metadata.location())
            .put("metadata", file.startsWith(prefix) ? file.substring(prefix.length()) : file)
            .put("by", by)
            .put("at", now.toEpochMilli())
            .put("state", word(State.DROPPED));
    if (externalFolders != null) {
      shorten(externalFolders).forEach(json.putArray("reaches")::add);
    }
    return new TrashRecord(Names.namespaceOf(table), randomId(), json, Set.of());
  }

  public static String randomId() {
    return UUID.randomUUID().toString().replace("-", "").substring(0, 12);
  }

  /** The service may cap a property's size, so the deepest folders give way to their parents. */
  public static Set<String> shorten(Set<String> folders) {
    Set<String> shortened = new TreeSet<>(folders);
    int depth =
        folders.stream().mapToInt(folder -> StoragePaths.ancestors(folder).size()).max().orElse(0);
    for (;
        depth > 0 && shortened.stream().mapToLong(String::length).sum() > MOST_FOLDER_CHARACTERS;
        depth--) {
      Set<String> shallower = new TreeSet<>();
      for (String folder : shortened) {
        shallower.add(
            StoragePaths.ancestors(folder).size() == depth ? StoragePaths.parent(folder) : folder);
      }
      shortened = shallower;
    }
    return shortened;
  }

  public TrashRecord inState(State newState) {
    return edit(copy -> copy.put("state", word(newState)).remove(List.of("mark", "after")));
  }

  public TrashRecord inGraceUntil(Instant time) {
    return edit(copy -> copy.put("state", word(State.GRACE)).put("after", time.toEpochMilli()));
  }

  public TrashRecord keepingShared(boolean keep) {
    return keep ? edit(copy -> copy.put("keep-shared", true)) : this;
  }

  public TrashRecord byApplication(String applicationId) {
    return edit(copy -> copy.put("app", applicationId));
  }

  /** The Spark application that dropped the table. Older records do not say. */
  public Optional<String> applicationId() {
    return Optional.ofNullable(json.path("app").textValue());
  }

  public TrashRecord forUser(String connectedUser) {
    return edit(copy -> copy.put("user", connectedUser));
  }

  /** The same record under another key, which no other client can be about to remove. */
  public TrashRecord withNewId() {
    return new TrashRecord(namespace, randomId(), json, Set.of());
  }

  /** A recovery that writes a record keeps the id that it was given, so that it can be repeated. */
  public TrashRecord formerly(String earlierId) {
    return edit(copy -> copy.put("was", earlierId));
  }

  public boolean isOrWas(String anyId) {
    return id.equalsIgnoreCase(anyId) || anyId.equalsIgnoreCase(json.path("was").textValue());
  }

  public TrashRecord recovering() {
    return inState(State.RECOVERING);
  }

  /**
   * A sweep marks a record before its scan, so that an UNDROP during the scan backs out. It takes
   * over from any other sweep, which may have been killed.
   */
  public TrashRecord markedBy(String sweep) {
    return without(note -> note.startsWith(Notes.MARK)).with(Notes.MARK + sweep);
  }

  public boolean isMarkedBy(String sweep) {
    return allNotes().contains(Notes.MARK + sweep);
  }

  /** The record once a sweep has checked the table, and is about to delete its files. */
  public TrashRecord purgedBy(String sweep, boolean keepShared) {
    TrashRecord purging = with(Notes.PURGE + sweep);
    return keepShared ? purging.with(Notes.KEEP_SHARED + sweep) : purging;
  }

  public TrashRecord releasedBy(String sweep) {
    return without(note -> note.endsWith("-" + sweep));
  }

  public TrashRecord deferred() {
    return with(Notes.DEFERRED);
  }

  TrashRecord cancelled() {
    return without(note -> note.startsWith(Notes.MARK)).with(Notes.CANCELLED);
  }

  /** Whether both are one record, and nobody has edited it or cancelled its purge in between. */
  public boolean isUnchangedSince(TrashRecord earlier) {
    return id.equals(earlier.id)
        && withInlineNotes(Set.of()).equals(earlier.withInlineNotes(Set.of()))
        && allNotes().contains(Notes.CANCELLED) == earlier.allNotes().contains(Notes.CANCELLED);
  }

  private TrashRecord with(String note) {
    return new TrashRecord(namespace, id, stored, Sets.union(notes, Set.of(note)));
  }

  private TrashRecord without(Predicate<String> unwanted) {
    Set<String> inline = inlineNotes();
    ObjectNode base = inline.removeIf(unwanted) ? withInlineNotes(inline) : stored;
    return new TrashRecord(namespace, id, base, Sets.filter(notes, unwanted.negate()::test));
  }

  /** The same record in a single property. */
  TrashRecord inOneProperty() {
    return new TrashRecord(namespace, id, withInlineNotes(allNotes()), Set.of());
  }

  private Set<String> allNotes() {
    return new TreeSet<>(Sets.union(notes, inlineNotes()));
  }

  private Set<String> inlineNotes() {
    Set<String> inline = new TreeSet<>();
    stored.path(Notes.INLINE).forEach(note -> inline.add(note.asText()));
    if (stored.has("mark")) {
      inline.add(Notes.MARK + stored.get("mark").asText());
    }
    return inline;
  }

  private ObjectNode withInlineNotes(Set<String> inline) {
    ObjectNode copy = stored.deepCopy().remove(List.of("mark", Notes.INLINE));
    inline.forEach(note -> copy.withArray(Notes.INLINE).add(note));
    return copy;
  }

  private TrashRecord edit(Consumer<ObjectNode> change) {
    ObjectNode copy = json.deepCopy();
    change.accept(copy);
    return new TrashRecord(namespace, id, copy, Set.of());
  }

  public String namespace() {
    return namespace;
  }

  public String id() {
    return id;
  }

  public String key() {
    return (state == State.RECOVERING ? RECOVERING_PREFIX : KEY_PREFIX) + id;
  }

  /** The record with its notes applied, as one value. */
  public String value() {
    return json.toString();
  }

  /** The namespace properties that hold the record and its notes. */
  public Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>(Map.of(key(), stored.toString()));
    notes.forEach(note -> properties.put(key() + "." + note, "true"));
    return properties;
  }

  public TableIdentifier table() {
    return table;
  }

  public State state() {
    return state;
  }

  public Instant droppedAt() {
    return droppedAt;
  }

  public String droppedBy() {
    String principal = json.path("by").asText();
    return json.has("user") ? principal + " (for " + json.get("user").asText() + ")" : principal;
  }

  public String uuid() {
    return uuid;
  }

  public String folder() {
    return folder;
  }

  public String metadataLocation() {
    return metadataLocation;
  }

  /** Null if the drop could not find them. */
  public @Nullable Set<String> externalFolders() {
    return externalFolders;
  }

  public boolean keepsShared() {
    return json.path("keep-shared").asBoolean();
  }

  /** Null for a plain drop. */
  public @Nullable Instant purgeAfter() {
    if (state == State.GRACE) {
      // Release 0.1.0 took a grace of any length, and stored an end that Spark can't show.
      return Instant.ofEpochMilli(
          Math.min(json.path("after").asLong(), LATEST_TIME.toEpochMilli()));
    }
    return isPlainDrop() ? null : droppedAt;
  }

  public boolean isPlainDrop() {
    return state == State.DROPPED && !isBeingPurged();
  }

  public boolean isBeingPurged() {
    return !keepsItsFiles() || json.has("mark");
  }

  public boolean isDue(Instant now) {
    Instant after = purgeAfter();
    return after != null && (state != State.GRACE || isBeingPurged() || !after.isAfter(now));
  }

  /** True of a marked record too, since its sweep may yet refuse it. */
  public boolean keepsItsFiles() {
    return state != State.PURGING && state != State.RECOVERING;
  }

  /** Whether that metadata is this table in this state or a later one. */
  public boolean isContinuedBy(TableMetadata metadata) {
    return uuid.equals(metadata.uuid())
        && (metadataLocation.equals(metadata.metadataFileLocation())
            || metadata.previousFiles().stream()
                .anyMatch(entry -> entry.file().equals(metadataLocation)));
  }

  /** Whether this is a record of a live table, left by a drop that failed or by a register. */
  public boolean isStaleFor(TableIdentifier liveTable, TableMetadata metadata) {
    return table.equals(liveTable) && isContinuedBy(metadata);
  }

  public String describeState() {
    return isBeingPurged() ? "half purged" : word(state);
  }

  /** Whether both are drops of one table under one name. */
  public boolean isOfSameTable(TrashRecord other) {
    return table.equals(other.table) && uuid.equals(other.uuid);
  }

  /** False if a time is outside what Spark's timestamps hold, as one in nanoseconds is. */
  boolean hasValidTimes() {
    return Stream.of(droppedAt, purgeAfter())
        .allMatch(
            time -> time == null || !(time.isBefore(Instant.EPOCH) || time.isAfter(LATEST_TIME)));
  }

  /** The record as UNDROP and PURGE DROPPED TABLE name it. */
  public String nameIn(Names names) {
    return names.drop(table, id);
  }

  private static String word(State state) {
    return state.name().toLowerCase(Locale.ROOT);
  }

  /** Whether a sweep takes it up: if it is due, or a plain drop at least {@code olderThan} old. */
  public boolean isSweptAt(Instant now, @Nullable Duration olderThan) {
    return isDue(now)
        || (olderThan != null && isPlainDrop() && !droppedAt.plus(olderThan).isAfter(now));
  }
}
