package dev.lakerail.benchmark;

import com.google.common.util.concurrent.Uninterruptibles;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What one row works with. Only timed work has latency. Closing it discards the row's catalogs. */
final class Bench implements AutoCloseable {
  private static final int NEIGHBOURS = 20;
  private static final int NEIGHBOUR_NAMESPACES = 2;

  final Options options;
  final Admin admin;
  final SkippingClock clock;
  final Sessions sessions;
  final Result result;

  private final List<Site> sites = new ArrayList<>();
  private String catalogLatency = Integer.toString(Admin.CATALOG_MILLIS);
  private boolean softDelete;

  Bench(Options options, Admin admin, SkippingClock clock, Sessions sessions, Result result) {
    this.options = options;
    this.admin = admin;
    this.clock = clock;
    this.sessions = sessions;
    this.result = result;
  }

  /** Stops a row whose work was not done: its time would mean nothing. */
  static void expect(boolean done, String otherwise) {
    if (!done) {
      throw new IllegalStateException(otherwise);
    }
  }

  /** A new catalog, so the read share is unspent and none of its manifests has been read. */
  Site emptySite() {
    return site("", "");
  }

  /** A new catalog with the commit limits, whose snapshots are dated by the benchmark's clock. */
  Site simulatedSite() {
    return site("", "&commit-limits=true&backdate-commits=true");
  }

  /** A new catalog with 20 small tables, in two namespaces. */
  Site usualSite() {
    Site site = emptySite();
    site.plant("other", NEIGHBOURS, NEIGHBOUR_NAMESPACES, Shape.SMALL);
    return site;
  }

  /** A new catalog over the same files, for another run that has to start from nothing. */
  Site twinOf(Site original) {
    Site twin = site(original.bucket(), "");
    twin.register(original.registrations());
    return twin;
  }

  /** Later sites keep what is deleted. That is off otherwise, to save the emulator's memory. */
  void useSoftDelete() {
    softDelete = true;
  }

  void useLiveLatencies() {
    catalogLatency = "live";
  }

  /** Times work by the guards' clock, which counts the waits that it skips. */
  Run time(Runnable work) {
    awaitQuietCompiler();
    admin.post("latency?storage=" + Admin.STORAGE_MILLIS + "&catalog=" + catalogLatency, "");
    try {
      long loadsBefore =
          clock.betweenReads(
              loads -> {
                admin.delete("counts");
                return loads;
              });
      Instant start = clock.now();
      work.run();
      double seconds = Duration.between(start, clock.now()).toNanos() / 1e9;
      return new Run(
          seconds,
          clock.betweenReads(loads -> new Calls(admin.get("counts"), loads - loadsBefore)));
    } finally {
      admin.post("latency", "");
    }
  }

  /** On few cores, compiling what has planted the tables would be charged to the timed work. */
  private static void awaitQuietCompiler() {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    long before;
    do {
      before = compiler.getTotalCompilationTime();
      Uninterruptibles.sleepUninterruptibly(300, TimeUnit.MILLISECONDS);
    } while (compiler.getTotalCompilationTime() - before > 15);
  }

  @Override
  public void close() {
    discardSites();
  }

  void discardSites() {
    sites.forEach(Site::close);
    sites.clear();
  }

  private Site site(String bucket, String more) {
    Site site =
        new Site(
            admin,
            sessions,
            admin.post(
                "catalogs?mode="
                    + options.mode()
                    + "&bucket="
                    + bucket
                    + more
                    + (softDelete ? "" : "&soft-delete-seconds=0"),
                ""));
    sites.add(site);
    return site;
  }
}
