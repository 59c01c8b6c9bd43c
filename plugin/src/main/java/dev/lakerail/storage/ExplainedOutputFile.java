package dev.lakerail.storage;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.util.Tasks;

/**
 * An output file that explains storage's errors, and retries an upload that a busy bucket doesn't
 * let start. Storage checks access and rate when an upload starts, so the stream needs no wrapper.
 */
final class ExplainedOutputFile implements OutputFile {
  private final OutputFile file;
  private final StorageErrors errors;
  private final FileIO io;

  ExplainedOutputFile(OutputFile file, StorageErrors errors, FileIO io) {
    this.file = file;
    this.errors = errors;
    this.io = io;
  }

  @Override
  public PositionOutputStream create() {
    return start(file::create);
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    return start(file::createOrOverwrite);
  }

  /**
   * Google's client doesn't retry this request. It is safe to repeat, since it writes nothing yet.
   */
  private PositionOutputStream start(Supplier<PositionOutputStream> upload) {
    AtomicReference<PositionOutputStream> stream = new AtomicReference<>();
    return errors.explaining(
        () -> {
          Tasks.foreach(upload)
              .retry(Integer.MAX_VALUE - 1)
              .exponentialBackoff(100, 5_000, 60_000, 2)
              .shouldRetryTest(e -> HttpStatus.isThrottled(HttpStatus.of(e)))
              .run(attempt -> stream.set(attempt.get()));
          return Objects.requireNonNull(stream.get());
        });
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  public InputFile toInputFile() {
    return io.newInputFile(file.location());
  }

  @Override
  public String toString() {
    return file.toString();
  }
}
