package dev.lakerail.emulator;

/** The three forms of a warehouse. */
public enum WarehouseKind {
  /** {@code bl://projects/P/catalogs/C}, with one bucket or more. */
  BIGLAKE,
  /** {@code gs://BUCKET}, whose catalog is named after its one bucket. */
  BUCKET,
  /** {@code bq://projects/P}, where a namespace is a dataset; it has no lookup and no vending. */
  BIGQUERY
}
