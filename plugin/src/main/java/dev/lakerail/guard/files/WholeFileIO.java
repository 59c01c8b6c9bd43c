package dev.lakerail.guard.files;

import dev.lakerail.storage.RenewingFileIO;
import java.io.ByteArrayOutputStream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/**
 * Reads and writes manifests whole, in one request each. Each of {@code GCSFileIO}'s streams holds
 * a buffer until it is finalized, of 16 MB for an upload, so a hundred of them fill the heap.
 */
@SuppressWarnings("serial")
public final class WholeFileIO implements FileIO {
  private static final long LARGEST_READ_WHOLE = 2 << 20;

  private final RenewingFileIO io;

  private WholeFileIO(RenewingFileIO io) {
    this.io = io;
  }

  /** Any FileIO but Lakerail's own is returned as it is. */
  public static FileIO of(FileIO io) {
    return io instanceof RenewingFileIO ? new WholeFileIO((RenewingFileIO) io) : io;
  }

  @Override
  public InputFile newInputFile(String path) {
    return io.newInputFile(path);
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    if (length > LARGEST_READ_WHOLE) {
      return io.newInputFile(path, length);
    }
    return new InMemoryInputFile(
        path,
        MetadataFiles.bytes(io, path)
            .orElseThrow(() -> new NotFoundException("No such file: %s", path)));
  }

  /** For a path that has never been used. */
  @Override
  public OutputFile newOutputFile(String path) {
    return new OutputFile() {
      @Override
      public PositionOutputStream create() {
        return new Upload(path);
      }

      @Override
      public PositionOutputStream createOrOverwrite() {
        return create();
      }

      @Override
      public String location() {
        return path;
      }

      @Override
      public InputFile toInputFile() {
        return newInputFile(path);
      }
    };
  }

  @Override
  public void deleteFile(String path) {
    io.deleteFile(path);
  }

  /** Gathers a file, and sends it when it is first closed. */
  private final class Upload extends PositionOutputStream {
    private final String path;
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();
    private boolean closed;

    Upload(String path) {
      this.path = path;
    }

    @Override
    public long getPos() {
      return content.size();
    }

    @Override
    public void write(int value) {
      content.write(value);
    }

    @Override
    public void write(byte[] values, int offset, int length) {
      content.write(values, offset, length);
    }

    @Override
    public void close() {
      if (!closed) {
        closed = true;
        io.writeWhole(path, content.toByteArray());
      }
    }
  }
}
