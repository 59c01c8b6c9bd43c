package dev.lakerail.guard.context;

import dev.lakerail.common.Engine;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Time;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.names.Names;
import dev.lakerail.service.MeteredService;
import dev.lakerail.service.Service;

/** What one statement works with, under the settings as they are when it starts. Immutable. */
public final class GuardContext {
  /** For a statement's own few calls, which never wait for the read share. */
  public final Service service;

  /** For scans and sweeps, which could otherwise spend the read quota. */
  public final MeteredService metered;

  public final Names names;
  public final GuardSettings settings;
  public final AuditLog log;
  public final Progress.Factory progress;
  public final Engine engine;
  public final Time time;

  public GuardContext(
      Service service, Names names, GuardSettings settings, Engine engine, Time time) {
    this(
        service,
        new MeteredService(service, settings.readsPerMinute, time),
        names,
        settings,
        engine,
        time);
  }

  private GuardContext(
      Service service,
      MeteredService metered,
      Names names,
      GuardSettings settings,
      Engine engine,
      Time time) {
    this.service = service;
    this.metered = metered;
    this.names = names;
    this.settings = settings;
    this.log = new AuditLog(service.principal(), engine);
    this.progress = Progress.factory(engine, time);
    this.engine = engine;
    this.time = time;
  }

  /** The same, for work that gives up rather than wait long for the read share. */
  public GuardContext impatient() {
    return new GuardContext(service, metered.impatient(), names, settings, engine, time);
  }
}
