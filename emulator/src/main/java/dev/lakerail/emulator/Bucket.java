package dev.lakerail.emulator;

import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** A bucket's objects, in order of name. */
final class Bucket {
  final String name;
  final Project project;
  final ConcurrentNavigableMap<String, Blob> objects = new ConcurrentSkipListMap<>();
  final Set<String> retainedPrefixes = ConcurrentHashMap.newKeySet();
  volatile boolean requesterPays;

  Bucket(String name, Project project) {
    this.name = name;
    this.project = project;
  }

  NavigableMap<String, Blob> under(String prefix) {
    return objects.subMap(prefix, true, prefix + Character.MAX_VALUE, true);
  }

  boolean allows(Identity identity, String permission) {
    return identity.may(permission, "gs://" + name) || identity.may(permission, project.resource());
  }

  void checkNotRetained(String object) {
    if (!retainedPrefixes.isEmpty() && retainedPrefixes.stream().anyMatch(object::startsWith)) {
      throw ApiError.storage(
          403,
          "retentionPolicyNotMet",
          String.format(
              "Object '%s/%s' is subject to bucket's retention policy or object retention and"
                  + " cannot be deleted or overwritten.",
              name, object));
    }
  }
}
