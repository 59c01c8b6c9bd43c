package dev.lakerail.guard;

import dev.lakerail.common.Engine;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Time;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.audit.Audit;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.maintenance.AbandonedFolders;
import dev.lakerail.guard.maintenance.CleanupCheck;
import dev.lakerail.guard.maintenance.ProcedureCall;
import dev.lakerail.guard.maintenance.TableCleanup;
import dev.lakerail.guard.maintenance.Vacuum;
import dev.lakerail.guard.purge.DropCommand;
import dev.lakerail.guard.purge.DropExecutor;
import dev.lakerail.guard.purge.NewRecords;
import dev.lakerail.guard.purge.PurgeCheck;
import dev.lakerail.guard.purge.Sweep;
import dev.lakerail.guard.purge.SweepCheck;
import dev.lakerail.guard.purge.TargetLoader;
import dev.lakerail.guard.purge.TrashSpace;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Registration;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.references.SharedState;
import dev.lakerail.guard.restore.Undrop;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;

/** Builds the collaborators of one statement, from the settings as they are when it starts. */
final class Wiring {
  final GuardContext context;
  final GuardSettings settings;

  /** For scans and sweeps, which can spend the read quota. A statement's own few calls can't. */
  final Service metered;

  final AuditLog log;
  final Trash trash;
  final Progress.Factory progress;
  final TableFiles tableFiles;

  private final Service service;
  private final Names names;
  private final Engine engine;
  private final Time time;
  private final Scanner scanner;
  private final ReferenceCheck references;
  private final TrashListing trashListing;
  private final OwnerCheck owners;

  Wiring(GuardSettings settings, Service service, Names names, Engine engine, Time time) {
    this.settings = settings;
    this.service = service;
    this.names = names;
    this.engine = engine;
    this.time = time;
    this.context = new GuardContext(service, names, settings, engine, time);
    this.metered = context.metered;
    this.log = context.log;
    this.trash = new Trash(context);
    this.progress = context.progress;
    this.tableFiles = new TableFiles(context);
    this.scanner = new Scanner(context);
    this.references = new ReferenceCheck(context);
    this.trashListing = new TrashListing(context);
    this.owners = new OwnerCheck(service, trashListing);
  }

  /** No rows if there is no such table. */
  List<FileRow> drop(Operation operation, TableIdentifier table, Set<PurgeOption> options) {
    Policy policy = Policy.of(settings, options);
    Policy ofSweep = Policy.of(settings, Sets.intersection(options, Set.of(PurgeOption.DRY_RUN)));
    TargetLoader loader = new TargetLoader(service, names);
    PurgeCheck check = new PurgeCheck(scanner, references, owners, tableFiles, policy, time);
    NewRecords records =
        new NewRecords(check, policy, service.principal(), engine.connectedUser(), time);
    DropCommand command =
        new DropCommand(
            loader,
            new TrashSpace(
                trash, () -> sweep(ofSweep), SharedState.of(service).fruitlessSweeps, policy, time),
            check,
            new DropExecutor.Factory(service, names, trash, loader, records, progress),
            policy,
            time);
    String what = operation == Operation.DROP ? "drop" : "purge";
    String name = names.table(table);
    return engine.cancellable(
        "the " + what + " of " + name,
        () -> command.run(operation, table, name, log.line(what, name, null)));
  }

  Sweep sweep(Policy policy) {
    return new Sweep(
        new SweepCheck(service, names, tableFiles, references, owners, policy, time),
        scanner,
        new Trash(context, metered),
        trash,
        service.callerStorage(),
        names,
        policy,
        progress);
  }

  TrashListing trashListing() {
    return trashListing;
  }

  Registration registration() {
    return new Registration(context);
  }

  Undrop undrop(TrashRecord record, TableIdentifier as) {
    return new Undrop(service, names, trash, log, record, as);
  }

  ProcedureCall maintenance(Set<PurgeOption> options) {
    Policy policy = Policy.of(settings, options);
    return new ProcedureCall(service, names, cleanup(service, policy), scanner, log, policy, time);
  }

  Vacuum vacuum(Policy policy, Consumer<TableIdentifier> expired) {
    return new Vacuum(
        metered, scanner, cleanup(metered, policy), progress, expired, names, log, policy, time);
  }

  AbandonedFolders abandonedFolders(Policy policy) {
    return new AbandonedFolders(service, names, references, owners, log, progress, policy, time);
  }

  Audit audit(@Nullable String onlyNamespace) {
    return new Audit(
        metered, names, scanner, tableFiles, progress, settings, time.now(), onlyNamespace);
  }

  private TableCleanup cleanup(Service reads, Policy policy) {
    return new TableCleanup(
        reads,
        names,
        tableFiles,
        owners,
        new CleanupCheck(reads, references, trash, policy, time),
        progress,
        policy,
        time);
  }
}
