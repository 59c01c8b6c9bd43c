package dev.lakerail.emulator;

import java.time.Duration;
import java.util.Map;

/**
 * Google's OAuth token endpoint: a service account's signed assertion, or a user's refresh token.
 */
final class TokenApi {
  static final String PATH = "/token";

  private final Emulator emulator;

  TokenApi(Emulator emulator) {
    this.emulator = emulator;
  }

  void route(Request request) {
    request.call = Call.TOKEN;
    Map<String, String> form = Wire.form(request.body());
    if ("refresh_token".equals(form.get("grant_type"))) {
      Identity user = emulator.tokens().ownerOfRefreshToken(form.getOrDefault("refresh_token", ""));
      request.bearer = user == null ? null : new Bearer(user, 0);
    } else {
      request.bearer = emulator.tokens().signed(form.getOrDefault("assertion", ""));
    }
  }

  Reply serve(Request request) {
    if (request.bearer == null || request.bearer.identity.disabled) {
      return Reply.json(
          400,
          Wire.bytes(
              Map.of(
                  "error",
                  "invalid_grant",
                  "error_description",
                  "Invalid grant: account not found")));
    }
    Identity identity = request.bearer.identity;
    Duration life = identity.tokenLife;
    Bearer bearer = new Bearer(identity, emulator.clock().millis() + life.toMillis());
    bearer.scopes = request.bearer.scopes;
    return Reply.ok(
        Wire.object()
            .put("access_token", emulator.tokens().issue(bearer))
            .put("token_type", "Bearer")
            .put("expires_in", emulator.clock().inRealTime(life).toSeconds()));
  }
}
