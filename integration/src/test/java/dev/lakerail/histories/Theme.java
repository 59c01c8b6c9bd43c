package dev.lakerail.histories;

import static dev.lakerail.histories.Statement.Kind.DROP;
import static dev.lakerail.histories.Statement.Kind.EXPIRE;
import static dev.lakerail.histories.Statement.Kind.PURGE;
import static dev.lakerail.histories.Statement.Kind.PURGE_DROPPED;
import static dev.lakerail.histories.Statement.Kind.PURGE_FROM_STORAGE;
import static dev.lakerail.histories.Statement.Kind.REGISTER;
import static dev.lakerail.histories.Statement.Kind.REMOVE_ORPHANS;
import static dev.lakerail.histories.Statement.Kind.RESTORE;
import static dev.lakerail.histories.Statement.Kind.RESTORE_FROM_STORAGE;
import static dev.lakerail.histories.Statement.Kind.REVERT;
import static dev.lakerail.histories.Statement.Kind.SKIP_MISSING;
import static dev.lakerail.histories.Statement.Kind.SWEEP;
import static dev.lakerail.histories.Statement.Kind.THIN;
import static dev.lakerail.histories.Statement.Kind.UNDROP;
import static dev.lakerail.histories.Statement.Kind.UNDROP_FROM_STORAGE;
import static dev.lakerail.histories.Statement.Kind.VACUUM_CATALOG;
import static dev.lakerail.histories.Statement.Kind.VACUUM_TABLE;

import dev.lakerail.histories.Statement.Kind;
import java.time.Duration;
import java.util.List;

/**
 * What a history is about. Short histories that drew from all statements alike would rarely bring
 * the right two together. A statement or a move that is listed twice is twice as likely.
 */
enum Theme {
  PURGES(2, List.of(PURGE, PURGE, PURGE, DROP, UNDROP)),
  TRASH(3, List.of(DROP, PURGE, UNDROP, UNDROP, SWEEP, SWEEP, PURGE_DROPPED)),
  MAINTENANCE(2, List.of(EXPIRE, EXPIRE, REMOVE_ORPHANS, VACUUM_TABLE, DROP)),
  VACUUM(2, List.of(VACUUM_CATALOG, VACUUM_CATALOG, VACUUM_CATALOG, VACUUM_TABLE, PURGE, UNDROP)),
  /** A table is dropped without a record, and days pass between the runs of VACUUM. */
  ABANDONED(3, List.of(VACUUM_CATALOG, VACUUM_CATALOG, VACUUM_CATALOG, UNDROP_FROM_STORAGE)),
  /** The catalog is too large to check at once, and VACUUM has to wait for its share of reads. */
  LARGE_CATALOG(
      3,
      List.of(EXPIRE, EXPIRE, EXPIRE, REMOVE_ORPHANS, VACUUM_CATALOG, DROP),
      Move.BORROW,
      Move.BORROW,
      Move.ADOPT,
      Move.DROP_AND_CREATE),
  /** Requests take minutes, while commits put files to use that were about to go. */
  LATE_COMMITS(
      2,
      List.of(VACUUM_CATALOG, VACUUM_CATALOG, VACUUM_TABLE, EXPIRE, PURGE),
      Move.PUBLISH,
      Move.ADOPT,
      Move.BORROW,
      Move.TAG,
      Move.BRANCH),
  /** The same, but for purges of tables that share no file at first. */
  SLOW_PURGES(2, List.of(PURGE), Move.BORROW),
  /** One client's read share allows one check a minute, so it finishes its purges later. */
  SPENT_SHARE(4, List.of(PURGE, PURGE, PURGE, UNDROP), Move.BORROW, Move.CREATE),
  /** A table is dropped first, and then one client brings it back while another sweeps. */
  RESCUES(4, List.of(SWEEP, SWEEP, PURGE_DROPPED, REGISTER, REGISTER, UNDROP_FROM_STORAGE)),
  /** Two catalogs register each other's tables, and both write them. */
  SECOND_CATALOG(
      3,
      List.of(VACUUM_CATALOG, VACUUM_CATALOG, REGISTER, PURGE, EXPIRE, REMOVE_ORPHANS, DROP, SWEEP),
      Move.WRITE_DAYS_AGO,
      Move.WRITE_DAYS_AGO,
      Move.WRITE_DAYS_AGO,
      Move.WRITE,
      Move.ALIAS,
      Move.CLAIM),
  /** A manifest or a manifest list is cut short, empty or missing. */
  DAMAGE(
      2,
      List.of(VACUUM_CATALOG, VACUUM_CATALOG, PURGE, EXPIRE, REMOVE_ORPHANS, RESTORE),
      Move.DAMAGE,
      Move.WRITE,
      Move.BORROW),
  /** One table's folder can't be read. That table is dropped first, and often borrows files. */
  OUTAGE(3, List.of(PURGE, PURGE, EXPIRE, VACUUM_CATALOG)),
  /** The driver's clock is eight days ahead of the service's. */
  FAST_CLOCK(2, List.of(VACUUM_CATALOG, VACUUM_TABLE, REMOVE_ORPHANS, PURGE), Move.WRITE),
  /** It is eight days behind. */
  SLOW_CLOCK(3, List.of(DROP, PURGE, SWEEP)),
  /** A table has had several states today, and its snapshot log may not show them all. */
  RETENTION(
      1,
      List.of(VACUUM_CATALOG, VACUUM_TABLE),
      Move.WRITE,
      Move.WRITE,
      Move.REPLACE,
      Move.EXPIRE_BY_ID,
      Move.EXPIRE_BY_ID,
      Move.ROLL_BACK,
      Move.TAG,
      Move.WRITE_TO_BRANCH),
  /** Deleted rows are to be erased for good, often after a run that was killed. */
  ERASURE(
      2,
      List.of(VACUUM_TABLE),
      Move.WRITE,
      Move.WRITE,
      Move.WRITE,
      Move.DELETE_ROWS,
      Move.TAG,
      Move.WRITE_TO_BRANCH,
      Move.STAGE),
  /** The table has had commits that a RESTORE can undo. */
  RESTORES(
      2,
      List.of(RESTORE, RESTORE, RESTORE, EXPIRE, VACUUM_TABLE),
      Move.WRITE,
      Move.WRITE,
      Move.DELETE_ROWS,
      Move.REPLACE,
      Move.ROLL_BACK,
      Move.TAG,
      Move.WRITE_TO_BRANCH,
      Move.ADD_COLUMN,
      Move.EXPIRE),
  /** One commit is undone, while an expiry may free the files that come back. */
  REVERTS(
      2,
      List.of(REVERT, REVERT, REVERT, EXPIRE, VACUUM_TABLE),
      Move.WRITE,
      Move.STREAM,
      Move.BORROW),
  /** Streams have filled a table's metadata, and must find their positions after any expiry. */
  STREAMS(
      2,
      List.of(THIN, THIN, EXPIRE, VACUUM_TABLE, RESTORE),
      Move.STREAM,
      Move.STREAM,
      Move.STREAM,
      Move.STREAM,
      Move.WRITE,
      Move.TAG),
  /** The table's columns have changed, and it may have imported files. */
  SCHEMAS(
      2,
      List.of(RESTORE),
      Move.WRITE,
      Move.WRITE_TO_BRANCH,
      Move.ADD_COLUMN,
      Move.ADD_COLUMN,
      Move.DROP_COLUMN,
      Move.DROP_COLUMN,
      Move.WIDEN_COLUMN,
      Move.DROP_NOT_NULL),
  /** A table is renamed or registered at an older file, written to, and then lost. */
  LOST_TABLES(
      2,
      List.of(UNDROP_FROM_STORAGE, UNDROP_FROM_STORAGE, PURGE_FROM_STORAGE),
      Move.REGISTER_OLDER,
      Move.RENAME,
      Move.WRITE,
      Move.WRITE),
  /** Another tool has deleted a file or purged a table. */
  ACCIDENTS(
      3,
      List.of(
          UNDROP_FROM_STORAGE,
          UNDROP_FROM_STORAGE,
          RESTORE_FROM_STORAGE,
          RESTORE,
          PURGE,
          VACUUM_CATALOG)),
  /** A file of any kind is deleted or overwritten, and may be gone for good. */
  REPAIRS(2, List.of(RESTORE_FROM_STORAGE, SKIP_MISSING), Move.WRITE),
  /** One table takes a purged one's name, and is purged too. The statements come in this order. */
  SWAPS(5, List.of(PURGE, DROP, UNDROP, PURGE, UNDROP_FROM_STORAGE), Move.WRITE),
  /** A longer history, with no two statements at once. */
  IN_TURN(6, List.of(DROP, PURGE, PURGE, UNDROP, PURGE_DROPPED, SWEEP, EXPIRE));

  /** How many Lakerail statements it has. */
  final int length;

  final List<Kind> kinds;

  /** What the stock clients do more often than usual. */
  final List<Move> favoured;

  Theme(int length, List<Kind> kinds, Move... favoured) {
    this.length = length;
    this.kinds = kinds;
    this.favoured = List.of(favoured);
  }

  boolean startsUnshared() {
    return this == SLOW_PURGES || this == SPENT_SHARE || this == SWAPS;
  }

  boolean isInTurn() {
    return this == IN_TURN || this == SWAPS;
  }

  boolean isSlow() {
    return this == LATE_COMMITS || this == SLOW_PURGES;
  }

  Duration driverAhead() {
    return Duration.ofDays(this == FAST_CLOCK ? 8 : this == SLOW_CLOCK ? -8 : 0);
  }

  Kind statement(int position, Dice dice) {
    if (this == SWAPS) {
      return kinds.get(position);
    }
    if (position == 0 && (this == RESCUES || this == OUTAGE)) {
      return DROP;
    }
    return position == 0 && this == SECOND_CATALOG && !dice.oneIn(3) ? REGISTER : dice.pick(kinds);
  }

  /** Two seeds in a row have one theme, since they differ in their kind of credentials. */
  static Theme of(long seed) {
    return values()[(int) (seed / 2 % values().length)];
  }
}
