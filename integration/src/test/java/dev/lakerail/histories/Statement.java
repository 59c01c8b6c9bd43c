package dev.lakerail.histories;

import dev.lakerail.emulator.Call;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.Snapshot;

/** One statement of a Lakerail client: what it was asked, and what it has done so far. */
final class Statement {
  enum Kind {
    DROP,
    PURGE,
    UNDROP,
    REGISTER,
    PURGE_DROPPED,
    SWEEP,
    /** The sweep that a driver runs by itself, for purges that its read share made it defer. */
    BACKGROUND_SWEEP,
    EXPIRE,
    REMOVE_ORPHANS,
    VACUUM_TABLE,
    VACUUM_CATALOG,
    /** What a writer does after its commit, to keep the metadata small. */
    THIN,
    RESTORE,
    REVERT,
    RESTORE_FROM_STORAGE,
    SKIP_MISSING,
    PURGE_FROM_STORAGE,
    UNDROP_FROM_STORAGE
  }

  /** A request that the service served. The subject is a table, a namespace or an object. */
  static final class Served {
    final long tick;
    final Call call;
    final String subject;
    final Instant time;

    Served(long tick, Call call, String subject, Instant time) {
      this.time = time;
      this.tick = tick;
      this.call = call;
      this.subject = subject;
    }
  }

  final Kind kind;
  final LakerailClient client;

  /** The table or namespace that it names, or empty for the whole catalog. */
  final String subject;

  final Runnable work;

  /** The record that it names, or the dropped table that it is to bring back from storage. */
  Holder target;

  boolean takesPlainDrops;

  /** Whether its retention covers the states that were current after the scene was set. */
  boolean keepsRecentStates;

  /** The result of a VACUUM TABLE. */
  List<List<Object>> rows = List.of();

  /** Null unless it is a RESTORE. */
  PastState restores;

  /** The commit that a REVERT undoes. */
  Snapshot reverts;

  /** What else must hold once it has succeeded. */
  Consumer<Statement> onSuccess = unused -> {};

  final List<Served> served = new ArrayList<>();
  final Set<Call> struck = EnumSet.noneOf(Call.class);
  final Set<String> written = new HashSet<>();
  final Set<String> deleted = new HashSet<>();

  /** The origins of the tables that it has set out to purge. */
  final Set<Holder> purging = new HashSet<>();

  /** The files of the refs that its expiry removed without having seen them. */
  final Set<String> mustKeep = new HashSet<>();

  long start;
  long end = Holder.NEVER;
  Instant startedAt;

  /** The request that a fault refused, if any. */
  Served refused;

  /** Whether its reads in the unreadable folder are denied. Otherwise they fail. */
  boolean isDeniedReads;

  boolean ended;
  boolean killed;

  /** Whether no other client changed anything while it ran. */
  boolean alone = true;

  Throwable failure;

  Statement(Kind kind, LakerailClient client, String subject, Runnable work) {
    this.kind = kind;
    this.client = client;
    this.subject = subject;
    this.work = work;
  }

  boolean is(Kind... kinds) {
    return List.of(kinds).contains(kind);
  }

  boolean sweeps() {
    return is(
        Kind.PURGE_DROPPED,
        Kind.PURGE_FROM_STORAGE,
        Kind.SWEEP,
        Kind.BACKGROUND_SWEEP,
        Kind.VACUUM_CATALOG);
  }

  boolean expires() {
    return vacuums() || is(Kind.EXPIRE, Kind.THIN);
  }

  boolean vacuums() {
    return is(Kind.VACUUM_TABLE, Kind.VACUUM_CATALOG);
  }

  /** Whether it is a VACUUM TABLE with no retention. */
  boolean erases() {
    return is(Kind.VACUUM_TABLE) && !keepsRecentStates;
  }

  boolean succeeded() {
    return ended && !killed && failure == null;
  }

  boolean failedWith(String text) {
    return failure != null && String.valueOf(failure.getMessage()).contains(text);
  }

  /** The tick of its last such request, or -1. */
  long last(Call call, String about) {
    return served.stream()
        .filter(request -> request.call == call && request.subject.equals(about))
        .mapToLong(request -> request.tick)
        .max()
        .orElse(-1);
  }

  long first(Call call, String about) {
    return served.stream()
        .filter(request -> request.call == call && request.subject.equals(about))
        .findFirst()
        .orElseThrow()
        .tick;
  }

  long lastListing() {
    return client.warehouse.namespaces.stream()
        .mapToLong(namespace -> last(Call.LIST_TABLES, namespace))
        .max()
        .orElseThrow();
  }

  /** The tick of its last listing of a table's metadata folder, where every commit shows, or -1. */
  long lastLookInto(String folder) {
    return last(Call.LIST_OBJECTS, folder + "metadata/");
  }

  boolean madeRequestAt(long tick) {
    return served.stream().anyMatch(request -> request.tick == tick);
  }

  @Override
  public String toString() {
    return (kind + " " + subject).trim();
  }
}
