package dev.lakerail.compat;

import dev.lakerail.testing.Mode;
import java.util.Map;

/** The same tests under vending, with the namespaces that they use mapped to other names. */
class MappedIcebergContractIT extends IcebergContractIT {
  @Override
  Mode mode() {
    return Mode.VENDING;
  }

  @Override
  Map<String, String> mapping() {
    return Map.of(
        "lakerail.namespace.map.newdb", "acme_newdb",
        "lakerail.namespace.map.newdb_1", "acme_newdb_1",
        "lakerail.namespace.map.ns", "acme_ns",
        "lakerail.namespace.map.ns_1", "acme_ns_1",
        "lakerail.namespace.map.a", "acme_a");
  }
}
