package dev.lakerail.storage;

import dev.lakerail.config.CatalogSettings;
import dev.lakerail.connect.Connection;
import dev.lakerail.testing.Setup;
import java.util.List;

/** The FileIO with which a catalog reaches storage as its caller. */
final class CallerStorage {
  private CallerStorage() {}

  static RenewingFileIO open(Setup setup) {
    return (RenewingFileIO)
        Connection.open(CatalogSettings.parse("lake", setup.properties(), List.of()), null)
            .service()
            .callerStorage();
  }
}
