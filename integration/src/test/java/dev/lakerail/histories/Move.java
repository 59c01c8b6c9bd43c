package dev.lakerail.histories;

/** What a client without Lakerail can do. */
enum Move {
  CREATE(1),
  /** A new table reads files of another, as after {@code add_files}. */
  CREATE_BORROWER(4),
  RENAME(9),
  /** Registers a live table under a second name. */
  ALIAS(2),
  /** Registers a dropped table. */
  REGISTER(3),
  DROP(2),
  /** Drops a table and creates a borrower, often under the same name. */
  DROP_AND_CREATE(3),
  PROTECT(2),

  WRITE(3),
  /** A write that seems five days old, so that its files are old enough to be orphans. */
  WRITE_DAYS_AGO(0),
  /** A batch of one of two streaming sinks. */
  STREAM(0),
  DELETE_ROWS(1),
  REPLACE(1),
  /** Adds files of any table's snapshot. */
  BORROW(3),
  /** Adds an old file that no table may read any more. */
  ADOPT(1),
  STAGE(1),
  /** Adds the files of a staged snapshot, whether or not an expiry has just removed it. */
  PUBLISH(1),
  ROLL_BACK(3),
  TAG(2),
  BRANCH(1),
  WRITE_TO_BRANCH(1),
  /** Removes one snapshot and no file. Iceberg then forgets the snapshot log up to there. */
  EXPIRE_BY_ID(1),
  ADD_COLUMN(1),
  DROP_COLUMN(1),
  WIDEN_COLUMN(0),
  DROP_NOT_NULL(0),

  /** Cuts, empties or deletes a manifest or a manifest list. */
  DAMAGE(0),
  /** Overwrites a data file with one of another length. */
  OVERWRITE_FILE(0),
  /** Removes all snapshots that no ref holds, and deletes their files. */
  EXPIRE(0),
  /** Drops a table, and registers one of its older metadata files. */
  REGISTER_OLDER(0),
  /** Sets {@code lakerail.owner} to the table's own catalog. */
  CLAIM(0);

  /** How likely it is where the theme does not favour it. */
  final int weight;

  Move(int weight) {
    this.weight = weight;
  }
}
