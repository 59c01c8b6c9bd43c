package dev.lakerail.spark;

import java.util.List;
import java.util.Optional;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.NoSuchProcedureException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.iceberg.catalog.Procedure;
import org.apache.spark.sql.connector.iceberg.catalog.ProcedureParameter;
import org.apache.spark.sql.types.StructType;

/**
 * Puts guarded procedures in the place of Iceberg's, by the interface that Spark 3.5 has for them.
 */
abstract class ProcedureAdapter extends SparkCatalog {
  abstract Optional<GuardedProcedure> guardedProcedure(Identifier ident);

  @Override
  public Procedure loadProcedure(Identifier ident) throws NoSuchProcedureException {
    Procedure stock = super.loadProcedure(ident);
    return guardedProcedure(ident)
        .<Procedure>map(guarded -> new Adapted(stock, guarded))
        .orElse(stock);
  }

  private static final class Adapted implements Procedure {
    private final Procedure stock;
    private final GuardedProcedure guarded;

    Adapted(Procedure stock, GuardedProcedure guarded) {
      this.stock = stock;
      this.guarded = guarded;
    }

    @Override
    public ProcedureParameter[] parameters() {
      return stock.parameters();
    }

    @Override
    public StructType outputType() {
      return stock.outputType();
    }

    @Override
    public String description() {
      return stock.description();
    }

    @Override
    public InternalRow[] call(InternalRow row) {
      StructType parameters = new StructType();
      for (ProcedureParameter parameter : parameters()) {
        parameters = parameters.add(parameter.name(), parameter.dataType());
      }
      Arguments given = new Arguments(parameters, row);
      return StackTraces.offRefusals(
              () -> guarded.call(given, arguments -> List.of(stock.call(arguments))))
          .toArray(InternalRow[]::new);
    }
  }
}
