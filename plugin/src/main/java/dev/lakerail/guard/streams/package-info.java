/**
 * Keeps a table writable however often it is committed to: thins its history, and merges manifests.
 */
package dev.lakerail.guard.streams;
