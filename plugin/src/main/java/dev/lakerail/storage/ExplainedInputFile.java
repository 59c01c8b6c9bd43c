package dev.lakerail.storage;

import com.google.cloud.storage.StorageException;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** An input file that explains storage's errors. */
final class ExplainedInputFile implements InputFile {
  private final InputFile file;
  private final StorageErrors errors;
  private final Supplier<Optional<Long>> lookUp;

  /** Zero while it is not known. */
  private volatile long length;

  /**
   * @param lookUp asks storage for the length. Iceberg's own request leaves out the project that a
   *     requester-pays bucket wants, and ends in a NullPointerException for a missing file
   */
  ExplainedInputFile(
      InputFile file, long length, StorageErrors errors, Supplier<Optional<Long>> lookUp) {
    this.file = file;
    this.length = length;
    this.errors = errors;
    this.lookUp = lookUp;
  }

  @Override
  public long getLength() {
    if (length <= 0 && !exists()) {
      throw errors.notFound();
    }
    return length;
  }

  @Override
  public boolean exists() {
    Optional<Long> found = errors.explaining(lookUp);
    found.filter(size -> length <= 0).ifPresent(size -> length = size);
    return found.isPresent();
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  public SeekableInputStream newStream() {
    SeekableInputStream stream = errors.explaining(file::newStream);
    // Other streams, from Iceberg 1.11's analytics client, have fast paths that a wrapper would
    // hide.
    return stream.getClass().getSimpleName().equals("GCSInputStream") ? new Stream(stream) : stream;
  }

  @Override
  public String toString() {
    return file.toString();
  }

  private interface Read {
    int run() throws IOException;
  }

  private final class Stream extends SeekableInputStream implements RangeReadable {
    private final SeekableInputStream in;

    Stream(SeekableInputStream in) {
      this.in = in;
    }

    private int explaining(Read read) throws IOException {
      try {
        return read.run();
      } catch (IOException e) {
        throw errors.explain(e);
      } catch (StorageException e) {
        throw errors.explain(e);
      } catch (NotFoundException e) {
        throw errors.notFound();
      }
    }

    @Override
    public int read() throws IOException {
      return explaining(in::read);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return explaining(() -> in.read(buffer, offset, length));
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
      explaining(
          () -> {
            ((RangeReadable) in).readFully(position, buffer, offset, length);
            return length;
          });
    }

    @Override
    public int readTail(byte[] buffer, int offset, int length) throws IOException {
      return explaining(() -> ((RangeReadable) in).readTail(buffer, offset, length));
    }

    @Override
    public long getPos() throws IOException {
      return in.getPos();
    }

    @Override
    public void seek(long position) throws IOException {
      in.seek(position);
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
