package dev.lakerail.spark;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.StructType;

/**
 * Puts guarded procedures in the place of Iceberg's, by the interface that Spark 4 has for them.
 */
abstract class ProcedureAdapter extends TimeTravelAdapter {
  /** Spark 4 has a procedure's columns only in its result, and stock may never be called. */
  private static final Map<String, String> COLUMNS =
      Map.of(
          ExpireSnapshots.NAME,
          "deleted_data_files_count LONG, deleted_position_delete_files_count LONG,"
              + " deleted_equality_delete_files_count LONG, deleted_manifest_files_count LONG,"
              + " deleted_manifest_lists_count LONG, deleted_statistics_files_count LONG",
          RemoveOrphanFiles.NAME,
          "orphan_file_location STRING NOT NULL");

  abstract Optional<GuardedProcedure> guardedProcedure(Identifier ident);

  @Override
  public UnboundProcedure loadProcedure(Identifier ident) {
    UnboundProcedure stock = super.loadProcedure(ident);
    // Iceberg's procedures take no notice of the types that they are bound to.
    return guardedProcedure(ident)
        .<UnboundProcedure>map(guarded -> new Adapted(stock.bind(new StructType()), guarded))
        .orElse(stock);
  }

  private static final class Adapted implements UnboundProcedure, BoundProcedure {
    private final BoundProcedure stock;
    private final GuardedProcedure guarded;

    Adapted(BoundProcedure stock, GuardedProcedure guarded) {
      this.stock = stock;
      this.guarded = guarded;
    }

    @Override
    public BoundProcedure bind(StructType inputType) {
      return this;
    }

    @Override
    public String name() {
      return stock.name();
    }

    @Override
    public String description() {
      return stock.description();
    }

    @Override
    public ProcedureParameter[] parameters() {
      return stock.parameters();
    }

    @Override
    public boolean isDeterministic() {
      return stock.isDeterministic();
    }

    @Override
    public Iterator<Scan> call(InternalRow row) {
      StructType parameters = new StructType();
      for (ProcedureParameter parameter : parameters()) {
        parameters = parameters.add(parameter.name(), parameter.dataType());
      }
      Arguments given = new Arguments(parameters, row);
      List<InternalRow> rows = StackTraces.offRefusals(() -> guarded.call(given, this::callStock));
      StructType columns = StructType.fromDDL(Objects.requireNonNull(COLUMNS.get(name())));
      return List.<Scan>of(new Result(columns, rows)).iterator();
    }

    private List<InternalRow> callStock(InternalRow arguments) {
      return List.of(((LocalScan) stock.call(arguments).next()).rows());
    }
  }

  private static final class Result implements LocalScan {
    private final StructType columns;
    private final List<InternalRow> rows;

    Result(StructType columns, List<InternalRow> rows) {
      this.columns = columns;
      this.rows = rows;
    }

    @Override
    public StructType readSchema() {
      return columns;
    }

    @Override
    public InternalRow[] rows() {
      return rows.toArray(InternalRow[]::new);
    }
  }
}
