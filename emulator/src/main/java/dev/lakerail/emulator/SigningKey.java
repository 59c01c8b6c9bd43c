package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.Base64;

/** The RSA key of every service account in this JVM, since making one takes most of a second. */
final class SigningKey {
  private static final KeyPair KEY = generate();

  private SigningKey() {}

  static String pem() {
    return "-----BEGIN PRIVATE KEY-----\n"
        + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(KEY.getPrivate().getEncoded())
        + "\n-----END PRIVATE KEY-----\n";
  }

  /** The claims of a JWT that this key signed; of any other text, none. */
  static JsonNode claims(String jwt) {
    String[] parts = jwt.split("\\.", -1);
    try {
      if (parts.length == 3) {
        Signature signature = Signature.getInstance("SHA256withRSA");
        signature.initVerify(KEY.getPublic());
        signature.update((parts[0] + "." + parts[1]).getBytes(UTF_8));
        if (signature.verify(Base64.getUrlDecoder().decode(parts[2]))) {
          return Wire.tree(Base64.getUrlDecoder().decode(parts[1]));
        }
      }
      return Wire.object();
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      return Wire.object();
    }
  }

  private static KeyPair generate() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
