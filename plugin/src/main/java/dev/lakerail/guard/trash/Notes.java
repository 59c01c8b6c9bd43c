package dev.lakerail.guard.trash;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * The changes to a trash record, each of which is a namespace property of its own. The service's
 * updates take no precondition, so a client that rewrote a record could undo another's change, or
 * bring back a removed record. A note that arrives late does neither.
 */
final class Notes {
  /** A purge has deleted nothing, and leaves the table to the sweep. */
  static final String DEFERRED = "deferred";

  /** The table was registered or dropped again, so this pending purge is a plain drop now. */
  static final String CANCELLED = "cancelled";

  // These three are followed by the id of the sweep that wrote them.
  static final String MARK = "mark-";
  static final String PURGE = "purge-";
  static final String KEEP_SHARED = "keep-shared-";

  /** The field of a record that holds its notes, where the service takes no more properties. */
  static final String INLINE = "notes";

  /** A record's id, and one of its notes. */
  static final Pattern KEY =
      Pattern.compile("(.+)\\.(deferred|cancelled|(?:mark|purge|keep-shared)-\\w+)");

  private Notes() {}

  /** The record that a stored one and its notes add up to. */
  static ObjectNode apply(ObjectNode stored, Set<String> notes) {
    ObjectNode json = stored.deepCopy();
    json.remove(INLINE);
    if (notes.contains(DEFERRED) && isPurging(json)) {
      setState(json, TrashRecord.State.DEFERRED);
    }
    if (notes.contains(CANCELLED) && !isPurging(json)) {
      setState(json, TrashRecord.State.DROPPED);
    }
    for (String note : notes) {
      if (note.startsWith(MARK)) {
        json.put("mark", note.substring(MARK.length()));
      } else if (note.startsWith(PURGE)) {
        setState(json, TrashRecord.State.PURGING);
      } else if (note.startsWith(KEEP_SHARED)) {
        json.put("keep-shared", true);
      }
    }
    return json;
  }

  private static boolean isPurging(ObjectNode json) {
    return json.path("state").asText().equalsIgnoreCase(TrashRecord.State.PURGING.name());
  }

  static void setState(ObjectNode json, TrashRecord.State state) {
    json.put("state", state.name().toLowerCase(Locale.ROOT)).remove("after");
  }
}
