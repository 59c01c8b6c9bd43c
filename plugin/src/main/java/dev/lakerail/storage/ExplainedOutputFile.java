package dev.lakerail.storage;

import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/**
 * An output file whose refusals name the role that is missing. Storage checks access when an upload
 * starts, so the stream needs no wrapper.
 */
final class ExplainedOutputFile implements OutputFile {
  private final OutputFile file;
  private final Denials denials;

  ExplainedOutputFile(OutputFile file, Denials denials) {
    this.file = file;
    this.denials = denials;
  }

  @Override
  public PositionOutputStream create() {
    return denials.explaining(file::create);
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    return denials.explaining(file::createOrOverwrite);
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  public InputFile toInputFile() {
    return new ExplainedInputFile(file.toInputFile(), denials);
  }

  @Override
  public String toString() {
    return file.toString();
  }
}
