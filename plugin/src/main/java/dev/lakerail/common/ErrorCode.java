package dev.lakerail.common;

import com.google.errorprone.annotations.FormatMethod;
import dev.lakerail.connect.LakerailException;
import java.util.Locale;

/** A stable name for one kind of failure, with its entry in the error reference. */
public enum ErrorCode {
  // Connecting
  CLASS_PATH(
      "The jars don't fit together: Iceberg lacks something that Lakerail uses, two versions of it"
          + " are mixed, Google's libraries are missing or out of Iceberg's sight, or a jar was"
          + " built for another Spark or Scala.",
      "Use the `-all` jar alone on a Spark that has no Iceberg. On one that has, put the thin jar"
          + " and `lakerail-gcp-bundle` on the same class path as Iceberg. On Dataproc 2.2 and 2.3,"
          + " set `dataproc:dataproc.iceberg.version=1.10`."),
  INVALID_SETTING(
      "A property has a value that Lakerail can't use.",
      "Set the property that the message names to one of the forms that it lists."),
  MISSPELT_SETTING(
      "A key is close to `warehouse` or to one of Lakerail's, but isn't it. Ignoring it could"
          + " switch off a guard that you count on.",
      "Rename the key to the one in the message."),
  CONFLICTING_SETTINGS(
      "Two properties contradict each other, such as one header in two letter cases, or two Spark"
          + " names for one namespace.",
      "Remove one of the two."),
  PLACEHOLDER(
      "A value still holds a placeholder from a guide or a template, such as `PROJECT_ID` or"
          + " `${BUCKET}`.",
      "Replace it with your own value."),
  WAREHOUSE_MISSING(
      "The catalog has no `warehouse` property.",
      "Set it to `bl://projects/PROJECT/catalogs/CATALOG`, `gs://BUCKET` or"
          + " `bq://projects/PROJECT`."),
  WAREHOUSE_INVALID(
      "`warehouse` is in no form that the service takes. It names a catalog, never a folder.",
      "Set it to `bl://projects/PROJECT/catalogs/CATALOG`, `gs://BUCKET` or"
          + " `bq://projects/PROJECT`."),
  CATALOG_NOT_FOUND(
      "The service has no catalog by the name in `warehouse`, or `uri` isn't the service's"
          + " address.",
      "Correct `warehouse`. A bucket of a `bl://` catalog is no warehouse by itself: use"
          + " `bl://projects/PROJECT/catalogs/CATALOG`. If you set `uri`, it ends in"
          + " `/iceberg/v1/restcatalog`."),
  CREDENTIALS_MISSING(
      "No Google credentials were found, or the key can't be read.",
      "Run `gcloud auth application-default login`, or point `gcp.auth.credentials-path` or"
          + " `GOOGLE_APPLICATION_CREDENTIALS` at a key file that the driver and the executors can"
          + " read."),
  CREDENTIALS_REJECTED(
      "The credentials couldn't be exchanged for an access token, or the service refused the token"
          + " (401).",
      "Log in again, or replace the key. In place of a pasted `token` or `header.Authorization`,"
          + " which lasts an hour, use Google credentials. `gcp.auth.scopes`, if set, must hold the"
          + " `cloud-platform` or `bigquery` scope."),
  BILLING_PROJECT_MISSING(
      "The service refused a request that named no project to bill, as it does for all user"
          + " credentials.",
      "Set `lakerail.billing-project`."),
  BILLING_PROJECT_DENIED(
      "The caller may not bill the project in `x-goog-user-project`, or there is no such project.",
      "Grant `roles/serviceusage.serviceUsageConsumer` on that project, or name another in"
          + " `lakerail.billing-project`."),
  API_DISABLED(
      "The BigLake API is off in the billing project.",
      "Run `gcloud services enable biglake.googleapis.com --project PROJECT`, or name another"
          + " project in `lakerail.billing-project`."),
  PERMISSION_DENIED(
      "The caller lacks an IAM permission on the catalog, the namespace or the table.",
      "Grant the role in the message. Registering a table, and so UNDROP, takes"
          + " `roles/biglake.admin` or a custom role with `biglake.tables.register`."),
  ENDPOINT_UNREACHABLE(
      "The service's host didn't answer, or what answered isn't the service.",
      "Check the network, the proxy and `uri`. Private Google Access doesn't reach regional hosts."
          + " Where policy blocks the global host, set `lakerail.endpoint=regional` and"
          + " `lakerail.location`."),
  WRONG_REGION(
      "A regional host doesn't have the catalog. It would answer 404 for every table, which reads"
          + " as if the tables were gone.",
      "Correct `lakerail.location` or the region in `uri`, or remove them and let Lakerail find the"
          + " region."),
  CREDENTIAL_MODE_CHANGED(
      "The service refused the delegation header, or its absence. The catalog's credential mode is"
          + " not the one that this session found at its start.",
      "Start a new Spark session."),
  CATALOG_STORAGE_DENIED(
      "Under credential vending, the catalog's own service account has no access to the bucket.",
      "Grant `roles/storage.objectUser` on the bucket to the account in the message."),
  STORAGE_DENIED(
      "Cloud Storage refused a read, a write or a listing.",
      "With your own credentials, get `roles/storage.objectViewer` (to read) or"
          + " `roles/storage.objectUser` (to write) on the bucket. Under vending, get"
          + " `roles/biglake.viewer` or `roles/biglake.editor`; a vended token covers only its own"
          + " table's files."),
  TOKEN_RENEWAL_FAILED(
      "A vended storage token ran out, and the service gave no new one.",
      "Fix the cause in the message. Executors need credentials of their own to renew. A table that"
          + " isn't in the catalog gets no token, so split a `CREATE TABLE AS SELECT` that runs for"
          + " over an hour into `CREATE TABLE` and `INSERT`."),
  QUOTA_EXHAUSTED(
      "The service still answered 429 after `lakerail.quota.wait-seconds`.",
      "Ask for more quota in the billing project, lower `lakerail.guard.reads-per-minute`, or wait"
          + " longer. One table takes 5 commits in 10 seconds and 1,500 a day, so commit less"
          + " often."),
  SERVICE_FAILED(
      "The service answered with a server error, also when asked again where that is safe.",
      "Try again later."),
  COMMIT_STATE_UNKNOWN(
      "A commit was sent, and neither its answer nor a look at the table shows that it took effect."
          + " It still may. It was not repeated, and its files were kept.",
      "Look at the table's `snapshots` before you write the same rows again."),
  TABLE_REPLACED(
      "Another client dropped the table and created a new one of the same name, after this session"
          + " had loaded it. Nothing was committed to the new table.",
      "Run the statement again. It then uses the new table."),
  FILE_MISSING(
      "A file that a table references is not in Cloud Storage.",
      "If it was deleted by mistake, run `RESTORE TABLE name FROM STORAGE`, which works while the"
          + " bucket's soft delete keeps the file. If another job has just expired the snapshot,"
          + " run `REFRESH TABLE name`."),
  LISTING_INCOMPLETE(
      "The service could not reach some of the places that it had to list, so the list may lack"
          + " tables or namespaces. A tool could take those for dropped.",
      "Try again later."),
  METADATA_TOO_LARGE(
      "The table's `metadata.json` would pass the service's limit of 1 MB, and Lakerail may not"
          + " thin its history or that would not free enough. A warning with this code comes from"
          + " 80% of the limit.",
      "Remove the cause that the message names: a property that forbids thinning, or the tags,"
          + " branches or properties that fill the file."),
  LOCATION_REFUSED(
      "The service picks a table's location, under its namespace's, and never changes it. A"
          + " namespace's must lie in the catalog's locations.",
      "Leave `LOCATION` out, or give one inside those locations."),
  TABLE_PROPERTY_REFUSED(
      "The service takes only Parquet tables of format 2 or 3, with the default `write.data.path`"
          + " and `write.metadata.path`.",
      "Remove the table property in the message."),
  REGISTER_REFUSED(
      "The service won't register that metadata file under that name.",
      "Use a file inside the catalog's locations. In a `gs://` catalog, use the namespace and the"
          + " name that the table had."),
  RENAME_UNSUPPORTED(
      "The service can't rename a table.",
      "Copy it with `CREATE OR REPLACE TABLE new AS SELECT * FROM old`. In a `bl://` catalog,"
          + " someone who may register tables can keep its history with `DROP TABLE old` and"
          + " `UNDROP TABLE old AS new`. An Editor can run the first but not the second."),
  VIEWS_UNSUPPORTED(
      "The service offers this catalog no views.",
      "Use a temporary view, or keep the view in another catalog."),
  NESTED_NAMESPACE(
      "The service's namespaces have one level.",
      "Use one name, such as `sales_eu` for `sales.eu`."),
  NAMESPACE_DROP_REFUSED(
      "The service drops a namespace only when it is empty. Iceberg ignores `CASCADE`.",
      "Drop its tables first."),
  DATASET_NAME_INVALID(
      "Under `bq://` a namespace is a BigQuery dataset, whose name has up to 1,024 letters, digits"
          + " and underscores.",
      "Choose another name, or keep Spark's and map it with `lakerail.namespace.map.NAME`."),
  DATASET_LOCATION_MISSING(
      "Under `bq://` a namespace needs a Cloud Storage location for its tables.",
      "Run `CREATE NAMESPACE name LOCATION 'gs://BUCKET/name'` or, for a dataset that exists,"
          + " `ALTER NAMESPACE name SET LOCATION 'gs://BUCKET/name'`."),
  COMPUTED_PROPERTY(
      "`bigquery.name` is computed from the warehouse and the namespace, and can't be set.",
      "To give a dataset another name in Spark, use `lakerail.namespace.map.NAME`."),
  REQUEST_REFUSED(
      "The service refused a request for a reason that Lakerail has no more to say about.",
      "Act on the service's own words, which the message quotes."),

  // Drops and maintenance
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
          + " drop the newer table first, and then give the older one's id, as the message does."),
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
          + " cancelled](integrations.md#progress-and-cancelling).",
      "`SHOW TABLES DROPPED` lists a purge that had begun, and `PURGE DROPPED TABLES` finishes"
          + " it."),
  SHARED_GATEWAY(
      "The server was started with `spark.lakerail.shared-gateway=true`. It runs only those of"
          + " Lakerail's statements that change nothing, and only with [its own guard"
          + " settings](integrations.md#a-shared-gateway). Nothing was changed.",
      "Run the statement in a Spark job of your own, or `RESET` the setting that the message"
          + " names."),
  INVALID_STATEMENT(
      "One of Lakerail's statements is malformed, or names something that is not in a Lakerail"
          + " catalog.",
      "Follow the form in the message."),

  // Recovery
  NOT_IN_HISTORY(
      "The table has no state for that timestamp or version, or that state's snapshot has expired."
          + " Nothing was changed.",
      "Choose a time in the range that the message gives, or run a statement that `DESCRIBE"
          + " HISTORY` shows. For an expired state, add `FROM STORAGE`."),
  RESTORE_CONFLICT(
      "Another commit reached the table while `RESTORE` was checking it. Nothing was restored.",
      "Stop the writer, look at the new commit with `DESCRIBE HISTORY`, and run the statement"
          + " again."),
  RESTORE_REFUSED(
      "Iceberg cannot combine the old schema with the table's partition specs, as when a column was"
          + " dropped, added again and then partitioned on. Or `SCHEMA ONLY` met a later column"
          + " with an old one's name, or a column whose type a REPLACE changed. Nothing was"
          + " changed.",
      "Do what the message says: rename the later column, or copy the old rows into a new table"
          + " with `SELECT … VERSION AS OF`."),
  REVERT_REFUSED(
      "`REVERT` can't give the table as if those commits had not happened. The message names the"
          + " commit that is in the way. Nothing was changed.",
      "Revert that commit first, or run the `RESTORE` in the message, which undoes the later"
          + " commits too."),
  TABLES_REFUSED(
      "`REVERT APPLICATION` or `RESTORE NAMESPACE` could not undo some tables. The message lists"
          + " each with its reason, and says whether any table was changed.",
      "Deal with the tables in the message, or add `SKIP REFUSED`, and run the statement again."),
  TABLE_UNREADABLE(
      "Files of the state that would become current are missing or damaged, so it could not be"
          + " read. The message names some, and says whether Cloud Storage still has them.",
      "Run `RESTORE TABLE … FROM STORAGE` if the message says that it can help. Otherwise see"
          + " [when files are gone for good](recovery.md#when-files-are-gone-for-good)."),
  NOT_IN_STORAGE(
      "The namespace's folder holds no metadata file of a table with that name or id, either live"
          + " or soft-deleted. Nothing was changed.",
      "`SHOW TABLES DROPPED FROM STORAGE` lists what can be recovered. The message says if the"
          + " bucket has soft delete off, or keeps object versions instead."),
  AMBIGUOUS_RECOVERY(
      "Storage holds several tables of that name, or several last metadata files of one table, and"
          + " does not show which is the newest. Nothing was changed.",
      "Choose one of those in the message, with `UNDROP TABLE … FROM STORAGE WITH ID`."),
  RECOVERY_DENIED(
      "A recovery from storage uses the caller's own storage access, which lacks the permission"
          + " that the message names.",
      "Grant `roles/storage.objectUser` on the bucket, and run the statement again."),
  RECOVERY_INCOMPLETE(
      "Cloud Storage kept failing, or another client kept deleting the table's files. The files"
          + " that were brought back stay.",
      "Remove the cause, and run the same statement again. It finishes the work."),
  RECOVERY_UNSUPPORTED(
      "A recovery from storage needs Lakerail's own FileIO, and a namespace whose location is in"
          + " Cloud Storage.",
      "Run the statement in a session whose catalog does not set `io-impl`."),
  DROPPED_READ_ONLY(
      "A name that ends in `.dropped` or `.dropped_ID` can only be read. Nothing was changed.",
      "Run `UNDROP TABLE` to change the table, or `PURGE DROPPED TABLE` to delete it.");

  public static final String FIX = " Fix: ";

  private final String meaning;
  private final String remedy;

  ErrorCode(String meaning, String remedy) {
    this.meaning = meaning;
    this.remedy = remedy;
  }

  /** The text of one failure, in the two parts that {@code CHECK CATALOG} shows apart. */
  public String explain(String cause, String fix) {
    return message("%s%s%s", cause, FIX, fix);
  }

  public LakerailException failure(String cause, String fix) {
    return exception("%s%s%s", cause, FIX, fix);
  }

  /** What the failure means, in Markdown. */
  public String meaning() {
    return meaning;
  }

  /** What to do about it, in Markdown. */
  public String remedy() {
    return remedy;
  }

  /** The text of one such failure, led by the code that a user can look up. */
  @FormatMethod
  public String message(String format, Object... arguments) {
    return "[LAKERAIL_" + name() + "] " + String.format(Locale.ROOT, format, arguments);
  }

  @FormatMethod
  public LakerailException exception(String format, Object... arguments) {
    return new LakerailException(name(), message(format, arguments), null);
  }

  @FormatMethod
  public LakerailException exception(Throwable cause, String format, Object... arguments) {
    return new LakerailException(name(), message(format, arguments), cause);
  }

  /** Failures keep Iceberg's exception types, so only the message has the code. */
  public boolean isCodeOf(Throwable failure) {
    return String.valueOf(failure.getMessage()).startsWith("[LAKERAIL_" + name() + "]");
  }
}
