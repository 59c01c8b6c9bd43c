package dev.lakerail.guard;

/** A file as the metadata spells it. */
final class StoredFile {
  static final long UNKNOWN_SIZE = -1;

  final FileKind kind;
  final String path;
  final long size;

  StoredFile(FileKind kind, String path, long size) {
    this.kind = kind;
    this.path = path;
    this.size = size;
  }

  String normalized() {
    return StoragePaths.normalize(path);
  }
}
