package dev.lakerail.guard;

import dev.lakerail.connect.Service;

/** The collaborators of every guard operation in one Spark catalog. */
final class Context {
  final Service service;
  final GuardSettings settings;
  final Names names;
  final Engine engine;
  final AuditLog log;

  Context(Service service, GuardSettings settings, Names names, Engine engine) {
    this.service = service;
    this.settings = settings;
    this.names = names;
    this.engine = engine;
    this.log = new AuditLog(service, names, engine);
  }

  SharedState shared() {
    return SharedState.of(service);
  }

  /**
   * The service for checks and sweeps, which can spend a quota; a statement's own few calls can't.
   */
  Service metered() {
    return new MeteredService(service, shared().readShare, settings.readsPerMinute);
  }

  Progress progress(String activity, long total) {
    return new Progress(engine, activity, total);
  }
}
