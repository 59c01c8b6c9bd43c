package dev.lakerail.emulator;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/** Ends a request with an error, in one of the shapes that the live services were seen to use. */
final class ApiError extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final Map<Integer, String> GOOGLE_STATUS =
      Map.of(
          400,
          "INVALID_ARGUMENT",
          401,
          "UNAUTHENTICATED",
          403,
          "PERMISSION_DENIED",
          404,
          "NOT_FOUND",
          409,
          "ABORTED",
          429,
          "RESOURCE_EXHAUSTED",
          500,
          "INTERNAL",
          501,
          "UNIMPLEMENTED",
          503,
          "UNAVAILABLE",
          504,
          "DEADLINE_EXCEEDED");
  private static final Map<Integer, String> STORAGE_REASON =
      Map.of(
          400,
          "invalid",
          401,
          "authError",
          403,
          "forbidden",
          404,
          "notFound",
          412,
          "conditionNotMet",
          416,
          "requestedRangeNotSatisfiable",
          429,
          "rateLimitExceeded");

  private final int status;
  private final ObjectNode error;

  private ApiError(int status, String message) {
    super(message, null, false, false);
    this.status = status;
    this.error = Wire.object().put("code", status).put("message", message);
  }

  static ApiError iceberg(int status, String type, String message) {
    return new ApiError(status, message).with("type", type);
  }

  static ApiError google(int status, String message) {
    return new ApiError(status, message)
        .with("status", GOOGLE_STATUS.getOrDefault(status, "UNKNOWN"));
  }

  static ApiError precondition(String message) {
    return new ApiError(400, message).with("status", "FAILED_PRECONDITION");
  }

  static ApiError storage(int status, String message) {
    return storage(status, STORAGE_REASON.getOrDefault(status, "backendError"), message);
  }

  static ApiError storage(int status, String reason, String message) {
    ApiError failure = new ApiError(status, message);
    failure
        .error
        .putArray("errors")
        .addObject()
        .put("domain", "global")
        .put("reason", reason)
        .put("message", message);
    return failure;
  }

  /** An error in the shape of the service that was asked. */
  static ApiError of(Request request, int status, String message) {
    return request.service() == Service.STORAGE
        ? storage(status, message)
        : google(status, message);
  }

  /** Adds the {@code ErrorInfo} of google/api/error_reason.proto. */
  ApiError because(String reason, String project) {
    error
        .putArray("details")
        .addObject()
        .put("@type", "type.googleapis.com/google.rpc.ErrorInfo")
        .put("reason", reason)
        .put("domain", "googleapis.com")
        .putObject("metadata")
        .put("consumer", "projects/" + project)
        .put("service", "biglake.googleapis.com");
    return this;
  }

  ApiError withoutDetails() {
    error.remove("details");
    return this;
  }

  Reply reply() {
    return Reply.json(status, Wire.bytes(Map.of("error", error)));
  }

  private ApiError with(String field, String value) {
    error.put(field, value);
    return this;
  }
}
