package dev.lakerail.emulator;

import java.time.Duration;

/** A Google Cloud project. Quotas are spent from the project that a request bills. */
public final class Project {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final String id;
  private final String number;
  private volatile RateLimit reads = new RateLimit(0, MINUTE);
  private volatile RateLimit catalogRequests = new RateLimit(0, MINUTE);
  volatile boolean apiEnabled = true;

  Project(String id, long number) {
    this.id = id;
    this.number = Long.toString(number);
  }

  public String id() {
    return id;
  }

  public String number() {
    return number;
  }

  /** Its name in a grant. */
  public String resource() {
    return "projects/" + id;
  }

  /** Starts a fresh {@code irc_read_requests} quota, seen live at 600; 0, the default, is none. */
  public Project readsPerMinute(int limit) {
    reads = new RateLimit(limit, MINUTE);
    return this;
  }

  /**
   * Starts a fresh {@code irc_catalog_requests} quota, seen live at 75; 0, the default, is none.
   */
  public Project catalogRequestsPerMinute(int limit) {
    catalogRequests = new RateLimit(limit, MINUTE);
    return this;
  }

  /** With the BigLake API off, billing this project gets {@code SERVICE_DISABLED}. */
  public Project apiEnabled(boolean value) {
    apiEnabled = value;
    return this;
  }

  /** Which calls spend which quota is assumed. */
  void spend(Request request, long now) {
    if (request.behavior().catalogRequests.contains(request.call())) {
      spend(catalogRequests, "irc_catalog_requests", now);
    } else if (request.method().equals("GET") || request.method().equals("HEAD")) {
      spend(reads, "irc_read_requests", now);
    }
  }

  private void spend(RateLimit quota, String metric, long now) {
    if (!quota.admits(now)) {
      throw ApiError.google(
              429,
              String.format(
                  "Quota exceeded for quota metric 'biglake.googleapis.com/%s' and limit '%s per"
                      + " minute' of service 'biglake.googleapis.com' for consumer"
                      + " 'project_number:%s'.",
                  metric, metric, number))
          .because("RATE_LIMIT_EXCEEDED", id);
    }
  }
}
