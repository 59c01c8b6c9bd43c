package dev.lakerail.emulator;

/** The Google service that a request is for. */
public enum Service {
  CATALOG,
  STORAGE,
  OAUTH
}
