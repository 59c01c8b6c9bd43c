package dev.lakerail.storage;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** An output file that leaves a copy in the cache, once storage has taken all of it. */
final class CachedOutputFile implements OutputFile {
  private final OutputFile file;
  private final ManifestCache cache;

  CachedOutputFile(OutputFile file, ManifestCache cache) {
    this.file = file;
    this.cache = cache;
  }

  @Override
  public PositionOutputStream create() {
    return new Stream(file.create());
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    return new Stream(file.createOrOverwrite());
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  public InputFile toInputFile() {
    return file.toInputFile();
  }

  @Override
  public String toString() {
    return file.toString();
  }

  private final class Stream extends PositionOutputStream {
    private final PositionOutputStream out;

    /** Null once the file is too large, or a write has failed. */
    private @Nullable ByteArrayOutputStream copy = new ByteArrayOutputStream();

    Stream(PositionOutputStream out) {
      this.out = out;
      cache.forget(location());
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      ByteArrayOutputStream soFar = takeCopy();
      out.write(bytes, offset, length);
      if (soFar != null && length <= ManifestCache.LARGEST_FILE - soFar.size()) {
        soFar.write(bytes, offset, length);
        copy = soFar;
      }
    }

    @Override
    public long getPos() throws IOException {
      return out.getPos();
    }

    @Override
    public void flush() throws IOException {
      out.flush();
    }

    @Override
    public void close() throws IOException {
      ByteArrayOutputStream whole = takeCopy();
      out.close();
      if (whole != null) {
        cache.put(location(), whole.toByteArray());
      }
    }

    private @Nullable ByteArrayOutputStream takeCopy() {
      ByteArrayOutputStream taken = copy;
      copy = null;
      return taken;
    }
  }
}
