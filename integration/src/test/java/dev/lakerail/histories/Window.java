package dev.lakerail.histories;

import dev.lakerail.emulator.Call;
import dev.lakerail.histories.Statement.Served;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/**
 * Decides, from the requests that a statement has made, whether a claim on a file arose in the
 * documented window, where no check could see it.
 */
final class Window {
  static final String COMMIT = "window a: commit after the last look";
  static final String REGISTER = "window b: register after the last listing";
  static final String NAME_TAKEN = "window c: name changed hands unseen";
  static final String SUCCESSOR_DROPPED = "window d: successor dropped";
  static final String REF_MADE = "window e: ref made during an expiry, with its files kept";

  /** An older look excuses nothing, since the statement could have looked again. */
  static final Duration OLDEST_LOOK = Duration.ofSeconds(90);

  private static final int ROUNDS_WITH_TEMPORARY_TABLES = 3;

  private final Model model;
  private final Statement statement;
  private final String file;

  Window(Model model, Statement statement, String file) {
    this.model = model;
    this.statement = statement;
    this.file = file;
  }

  /** The part of the window in which this holder came to need the file, if it did in any. */
  Optional<String> excuse(Holder holder) {
    return wasSeenToNeedIt(holder.origin) || !endedOnAStableView()
        ? Optional.empty()
        : lateness(holder);
  }

  /**
   * The window is that of a check which lists the tables again after its loads. Only one that has
   * already done so several times may take the names that are still new for temporary tables.
   */
  private boolean endedOnAStableView() {
    long listed = statement.lastListing();
    long listings =
        statement.served.stream().filter(request -> request.call == Call.LIST_TABLES).count();
    return listings
            >= (long) ROUNDS_WITH_TEMPORARY_TABLES * statement.client.warehouse.namespaces.size()
        || statement.served.stream()
            .filter(request -> request.call == Call.LOAD_TABLE && request.tick > listed)
            .allMatch(
                late ->
                    statement.served.stream()
                        .anyMatch(early -> early.tick < listed && loads(early, late.subject)));
  }

  /** A table seen at any time during the check counts, whatever it is called by now. */
  private boolean wasSeenToNeedIt(Holder origin) {
    if (statement.purging.contains(origin)) {
      return false;
    }
    boolean needs = false;
    for (Served request : statement.served) {
      for (Holder seen :
          model.matching(holder -> holder.origin == origin && shows(request, holder))) {
        needs = needsAt(seen, request.tick);
      }
    }
    return needs;
  }

  private boolean shows(Served request, Holder holder) {
    if (!holder.existedAt(request.tick)) {
      return false;
    }
    if (holder.isTable()) {
      return loads(request, holder.name);
    }
    return request.call == Call.LOAD_NAMESPACE
        && request.subject.equals(holder.namespace())
        && request.tick < statement.lastListing()
        && holder.records.floorEntry(request.tick).getValue().keepsItsFiles()
        && !model.isSupersededAt(holder, request.tick);
  }

  private Optional<String> lateness(Holder holder) {
    long listed = statement.last(Call.LIST_TABLES, holder.namespace());
    if (listed < 0) {
      return Optional.empty();
    }
    if (!holder.isTable()) {
      return lateness(holder.predecessor);
    }
    if (holder.since > listed) {
      Holder before = holder.predecessor;
      // Where the old name was in the last listing, the check had to load it.
      return before != null
              && before.isTable()
              && wasListed(before)
              && needsAt(before, model.tick)
              && !statement.purging.contains(holder.origin)
          ? lateness(before)
          : ifRecent(listed, REGISTER);
    }
    if (holder.until < listed || (holder.renaming && statement.purging.contains(holder.origin))) {
      return holder.renaming ? Optional.of(REGISTER) : Optional.empty();
    }
    return latenessOfListed(holder);
  }

  private boolean wasListed(Holder table) {
    return table.existedAt(statement.last(Call.LIST_TABLES, table.namespace()));
  }

  private Optional<String> latenessOfListed(Holder table) {
    long loaded =
        statement.served.stream()
            .filter(request -> loads(request, table.name) && request.tick < table.until)
            .mapToLong(request -> request.tick)
            .max()
            .orElse(-1);
    Holder then = model.tableAt(table.name, loaded).orElse(null);
    if (then == table) {
      long looked = Math.max(loaded, statement.lastLookInto(table.folder()));
      return needsAt(table, looked) ? Optional.empty() : ifRecent(looked, COMMIT);
    }
    return then == null || needsAt(then, loaded) || showsChangeOfHands(then, loaded)
        ? Optional.empty()
        : Optional.of(NAME_TAKEN);
  }

  private boolean showsChangeOfHands(Holder first, long loaded) {
    return statement.served.stream()
        .filter(request -> request.tick > loaded && request.subject.equals(first.namespace()))
        .anyMatch(
            request ->
                request.call == Call.LIST_TABLES
                    ? model.tableAt(first.name, request.tick).isEmpty()
                    : request.tick < statement.lastListing()
                        && model
                            .newest(
                                record ->
                                    !record.isTable()
                                        && record.name.equals(first.name)
                                        && record.since > loaded
                                        && record.existedAt(request.tick)
                                        && first.until < request.tick)
                            .isPresent());
  }

  /**
   * The age counts up to the last answer that the statement had before it sent these deletes. A
   * look that was slow itself stays good for longer, or a slow service would allow no delete at
   * all.
   */
  private Optional<String> ifRecent(long looked, String excuse) {
    List<Served> requests = statement.served;
    int look = Iterables.indexOf(requests, request -> request.tick == looked);
    int before = look;
    while (before > 0 && isPartOfALook(requests.get(before))) {
      before--;
    }
    int last = look;
    while (isPartOfALook(requests.get(last)) && isPartOfALook(requests.get(last + 1))) {
      last++;
    }
    int decided = requests.size() - 1;
    while (requests.get(decided).call == Call.DELETE_OBJECT
        && Model.folderOf(requests.get(decided).subject).equals(Model.folderOf(file))) {
      decided--;
    }
    Duration took = Duration.between(requests.get(before).time, requests.get(last).time);
    Instant goodUntil = requests.get(last).time.plus(OLDEST_LOOK).plus(took.multipliedBy(2));
    // With many threads, a delete may have been on its way while another request took minutes.
    return !DivertedPool.hasOneThread() || requests.get(decided).time.isBefore(goodUntil)
        ? Optional.of(excuse)
        : Optional.empty();
  }

  private static boolean isPartOfALook(Served request) {
    return !request.call.writes() && request.call != Call.LOAD_TABLE;
  }

  private boolean needsAt(Holder holder, long tick) {
    return model.needed(holder.metadataAt(tick)).contains(file);
  }

  /** The answer to a commit shows the table as a load does. */
  private static boolean loads(Served request, String name) {
    return (request.call == Call.LOAD_TABLE || request.call == Call.COMMIT_TABLE)
        && request.subject.equals(name);
  }
}
