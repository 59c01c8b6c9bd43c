package dev.lakerail.guard.history;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.trash.TrashRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** DESCRIBE HISTORY IN: what has changed in a namespace or a catalog since some time. */
public final class ScopeHistory {
  private final GuardContext context;

  public ScopeHistory(GuardContext context) {
    this.context = context;
  }

  /** The name, then the columns of one table's history. Newest first, after what is unreadable. */
  public List<List<Object>> rows(@Nullable String namespace, Instant since) {
    Map<String, List<List<Object>>> byTable = new ConcurrentSkipListMap<>();
    ScopeScan scope =
        new ScopeScan(context)
            .run(
                namespace,
                (table, loaded) -> {
                  String name = context.names.table(table);
                  byTable.put(name, History.rowsSince(name, loaded.metadata(), loaded.io(), since));
                });

    List<List<Object>> rows = new ArrayList<>();
    byTable.forEach((name, own) -> own.forEach(row -> rows.add(Lists.asList(name, row.toArray()))));
    for (TrashRecord drop : scope.drops()) {
      if (!drop.droppedAt().isBefore(since)) {
        rows.add(
            Arrays.asList(
                context.names.table(drop.table()),
                drop.droppedAt(),
                null,
                "drop",
                null,
                "dropped by " + drop.droppedBy(),
                drop.applicationId().orElse(null),
                "UNDROP TABLE " + drop.nameIn(context.names)));
      }
    }
    rows.sort(Comparator.comparing((List<Object> row) -> (Instant) row.get(1)).reversed());
    scope
        .unreadable()
        .forEach(
            (name, why) ->
                rows.add(0, Arrays.asList(name, null, null, "unknown", null, why, null, null)));
    return rows;
  }
}
