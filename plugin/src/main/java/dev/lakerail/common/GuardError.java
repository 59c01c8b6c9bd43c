package dev.lakerail.common;

/** Why a drop, an undrop or a sweep was refused or stopped. */
public enum GuardError implements ErrorCode {
  PROTECTED(
      "The table or its namespace has the property `lakerail.protected`, or the table matches"
          + " `lakerail.protect`, or the caller may not read the namespace to find out. Nothing was"
          + " changed.",
      "Lift the protection, or grant the permission, that the message names. Then drop again."),
  GC_DISABLED(
      "The table has `gc.enabled=false`, which says that its files may be another's. Nothing was"
          + " changed.",
      "Drop it without `PURGE`, or set `gc.enabled` to `true`."),
  PURGE_SHARED(
      "Another table, live or restorable, reads some of the table's files. Nothing was changed.",
      "`PURGE DRY RUN` lists the files. `PURGE KEEP SHARED` deletes only the others, and a plain"
          + " `DROP TABLE` deletes none."),
  NOT_OWN_FOLDER(
      "The table's folder is not this catalog's alone: it lies outside every namespace's location,"
          + " another catalog has registered it, or BigQuery manages it. Nothing was changed.",
      "A plain `DROP TABLE` keeps the files. If no other catalog needs them, set the table property"
          + " `lakerail.owner` to this catalog's warehouse."),
  REF_LOST(
      "Another client made a tag or branch just as an expiry committed, and the service removed it"
          + " with its snapshot. No file of the table was deleted.",
      "Follow the message to get the ref back. The table property `lakerail.lost-refs` stops the"
          + " table's clean-ups until you unset it."),
  PURGE_UNCHECKED(
      "The reference check could not be done: the scope is too large for one statement, part of it"
          + " can't be read, or it kept changing. No file was deleted.",
      "Run `PURGE DROPPED TABLES` as someone who may read every table in the scope and its files,"
          + " or narrow `lakerail.guard.scope`."),
  PURGE_INCOMPLETE(
      "Some files were not deleted. The message has the counts and the cause.",
      "Remove the cause, such as a retention policy or a missing `roles/storage.objectUser`, then"
          + " run the statement in the message."),
  TABLE_CHANGED(
      "The table was replaced, or kept being written to, while its drop was checked. Nothing was"
          + " changed.",
      "Stop the writer, make sure that this is still the table that you mean, and drop again."),
  TRASH_UNAVAILABLE(
      "The drop could not be recorded in the namespace's properties. A PURGE with grace is refused;"
          + " any other drop goes on with a warning that gives the metadata location.",
      "Grant `biglake.namespaces.get` and `biglake.namespaces.update`, or make room with `PURGE"
          + " DROPPED TABLES` or `lakerail.trash.limit`."),
  NOT_IN_TRASH(
      "No dropped table has that name or id.",
      "`SHOW TABLES DROPPED` lists them. `UNDROP TABLE … FROM STORAGE` brings back a table that has"
          + " no record, even a purged one."),
  RECORD_MISMATCH(
      "A trash record doesn't match the table that it points to, or that table is live. No file was"
          + " deleted.",
      "`PURGE DROPPED TABLE … KEEP SHARED` forgets the record and deletes nothing."),
  UNDROP_PURGING(
      "The table's files are being deleted, or a purge was interrupted, so a plain `UNDROP` can't"
          + " restore it.",
      "`UNDROP TABLE … FROM STORAGE` brings it back. `PURGE DROPPED TABLE` finishes the purge, or"
          + " makes the table restorable again if it has to refuse."),
  UNDROP_DENIED(
      "UNDROP needs `biglake.tables.register`, which `roles/biglake.editor` lacks. The record"
          + " stays.",
      "Have the permission granted, or have an admin run the statement in the message."),
  UNDROP_REFUSED(
      "The name is taken, or the service would not register the table under it. The record stays.",
      "Use `AS` with a free name. A `gs://` catalog takes a table back only under its old name, so"
          + " drop the newer table first."),
  NAMESPACE_NOT_EMPTY(
      "The namespace holds tables, or purges that are still in their grace. `CASCADE` is ignored,"
          + " as in Iceberg.",
      "Drop each table, and undrop or purge each table that is in its grace."),
  READ_ONLY_CATALOG(
      "The catalog is federated: it mirrors another catalog, which owns the tables and their files."
          + " Nothing was changed.",
      "Drop or clean up the table in the catalog that it comes from."),
  VACUUM_INCOMPLETE(
      "VACUUM did all that it could, but part of the catalog could not be read, or a commit or a"
          + " delete failed. The message holds the failed rows.",
      "Remove each cause, and run VACUUM again. `VACUUM … DRY RUN` shows all the rows."),
  GUARD_OFF(
      "`VACUUM`, `DRY RUN` and `KEEP SHARED` need the guards, and this catalog has"
          + " `lakerail.guard=off`.",
      "Set `lakerail.guard` to `enforce` or `report`."),
  CLOCK_UNRELIABLE(
      "The driver's clock cannot be checked against the service's, or it is ahead of it and Iceberg"
          + " would expire snapshots by it. Nothing was changed.",
      "Set the driver's clock. If a proxy stands in front of the service, let it pass on the `Date`"
          + " header."),
  CANCELLED(
      "The statement's thread was interrupted, or [its Spark job was"
          + " cancelled](safe-drops.md#progress-and-cancelling).",
      "`SHOW TABLES DROPPED` lists a purge that had begun, and `PURGE DROPPED TABLES` finishes"
          + " it."),
  SHARED_GATEWAY(
      "The server was started with `spark.lakerail.shared-gateway=true`. It runs only those of"
          + " Lakerail's statements that change nothing, and only with [its own guard"
          + " settings](gateways.md#a-shared-gateway). Nothing was changed.",
      "Run the statement in a Spark job of your own, or `RESET` the setting that the message"
          + " names."),
  INVALID_STATEMENT(
      "One of Lakerail's statements is malformed, or names something that is not in a Lakerail"
          + " catalog.",
      "Follow the form in the message.");

  private final String meaning;
  private final String remedy;

  GuardError(String meaning, String remedy) {
    this.meaning = meaning;
    this.remedy = remedy;
  }

  @Override
  public String meaning() {
    return meaning;
  }

  @Override
  public String remedy() {
    return remedy;
  }
}
