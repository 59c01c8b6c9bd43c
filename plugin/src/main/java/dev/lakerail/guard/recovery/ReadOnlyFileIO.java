package dev.lakerail.guard.recovery;

import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Storage access that can neither write nor delete, on the driver or on executors. */
final class ReadOnlyFileIO implements FileIO {
  private static final long serialVersionUID = 1L;

  private final FileIO io;
  private final String table;

  ReadOnlyFileIO(FileIO io, String table) {
    this.io = io;
    this.table = table;
  }

  @Override
  public InputFile newInputFile(String path) {
    return io.newInputFile(path);
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    return io.newInputFile(path, length);
  }

  @Override
  public OutputFile newOutputFile(String path) {
    throw DroppedTable.readOnly(table);
  }

  @Override
  public void deleteFile(String path) {
    throw DroppedTable.readOnly(table);
  }

  @Override
  public Map<String, String> properties() {
    return io.properties();
  }
}
