package dev.lakerail.emulator;

/** The emulator's hosts; each has a port of its own. */
public enum Host {
  /** Stands for {@code biglake.googleapis.com}. */
  GLOBAL,
  /** Stands for every {@code biglake.LOCATION.rep.googleapis.com}; the path names the region. */
  REGIONAL,
  /** Stands for Cloud Storage and the token endpoint, and serves the admin routes. */
  STORAGE
}
