package dev.lakerail.rest;

import dev.lakerail.auth.Identity;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.Secrets;
import dev.lakerail.config.StockKeys;
import dev.lakerail.config.Warehouse;
import dev.lakerail.rest.Call.Operation;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.rest.responses.ErrorResponse;

/**
 * Turns a failed request into the exception that stock Iceberg would throw, with a message that has
 * a code, the cause and the fix. The status alone decides the type; the service's message only
 * makes the advice more specific.
 */
final class ErrorExplainer {
  private static final Pattern CATALOG_ACCOUNT =
      Pattern.compile("[\\w.-]+@gcp-sa-biglakerestcatalog[\\w.]*\\w");

  private static final Pattern MISSING_METADATA =
      Pattern.compile("(?is)^(?=.*metadata).*(not found|not exist|no such object)");

  private final Map<String, String> properties;
  private final String principal;
  private final Warehouse warehouse;

  ErrorExplainer(Map<String, String> properties, String principal) {
    this.properties = properties;
    this.principal = principal;
    this.warehouse = ConnectSettings.WAREHOUSE.value(properties);
  }

  /** {@code stock} is the handler that Iceberg has for this call. */
  RuntimeException explain(Call call, RequestFailure failure, Consumer<ErrorResponse> stock) {
    int status = failure.status();
    if (status == RequestFailure.NO_ANSWER) {
      return new RESTException(failure.getCause(), "%s", unreachable(call, failure));
    }
    if (status == 404
        && (call.operation() == Operation.CONFIG
            || call.operation() == Operation.LIST_NAMESPACES)) {
      // Never "no such namespace", which tools take for an empty schema.
      return new RESTException("%s", catalogNotFound(failure));
    }
    RuntimeException original = thrownBy(stock, failure);
    if (call.operation() == Operation.DROP_NAMESPACE && status == 409) {
      return new NamespaceNotEmptyException("%s", badRequest(call, failure));
    }
    // "No such table", "already exists" and "commit conflict" are answers that Spark acts on.
    return status == 404 || status == 409 ? original : reworded(original, text(call, failure));
  }

  String text(Call call, RequestFailure failure) {
    Optional<String> billing = billing(call, failure);
    if (billing.isPresent()) {
      return billing.get();
    }
    if (isMissingMetadata(call, failure)) {
      return ErrorCode.FILE_MISSING.explain(
          cannot(call, "the service cannot find its metadata file", failure),
          "If it was deleted by mistake, RESTORE TABLE "
              + call.target()
              + " FROM STORAGE may bring it back.");
    } else if (failure.isThrottled()) {
      return quotaExhausted(call, failure);
    } else if (failure.isInvalidRequest()) {
      return badRequest(call, failure);
    } else if (failure.status() == 401) {
      return unauthenticated(call, failure);
    } else if (failure.status() == 403) {
      return forbidden(call, failure);
    }
    return failure.isServerError()
        ? ErrorCode.SERVICE_FAILED.explain(
            cannot(call, "the service failed", failure), "Try again later.")
        : ErrorCode.REQUEST_REFUSED.explain(
            cannot(call, "the request was refused", failure),
            "Check uri, and any proxy on the way to " + uri() + ".");
  }

  private static boolean isMissingMetadata(Call call, RequestFailure failure) {
    return call.operation() == Operation.LOAD_TABLE
        && (failure.isInvalidRequest() || failure.isServerError())
        && MISSING_METADATA.matcher(failure.serviceMessage()).find();
  }

  private String quotaExhausted(Call call, RequestFailure failure) {
    String spent = " after " + ConnectSettings.QUOTA_WAIT.value(properties) + " s";
    String more =
        " for more BigLake quota in "
            + billedProject()
            + ", or raise "
            + ConnectSettings.QUOTA_WAIT.key()
            + ".";
    return call.operation() == Operation.COMMIT
        ? ErrorCode.QUOTA_EXHAUSTED.explain(
            cannot(
                call,
                "the quota was still spent"
                    + spent
                    + ", so the table has probably had its 1,500 commits of the last 24 hours",
                failure),
            "Commit less often: a table takes 5 commits in 10 s and 1,500 a day. If it has had"
                + " fewer, ask"
                + more)
        : ErrorCode.QUOTA_EXHAUSTED.explain(
            cannot(call, "the quota was still spent" + spent, failure), "Ask" + more);
  }

  /** The cause of a failure: what could not be done, why, and what the service said. */
  String cannot(Call call, String why, RequestFailure failure) {
    String doubt =
        call.isAtMostOnce() && failure.mayHaveActed()
            ? ", so it may or may not have been dropped"
            : "";
    return "Cannot " + call + " (" + warehouse + "): " + why + doubt + "." + quote(failure);
  }

  private String quote(RequestFailure failure) {
    String serviceMessage = Secrets.scrub(failure.serviceMessage(), properties);
    if (failure.status() == RequestFailure.NO_ANSWER) {
      return " (" + serviceMessage + ")";
    }
    return " The service said "
        + failure.status()
        + (serviceMessage.isEmpty() ? "." : ": \"" + serviceMessage + "\".");
  }

  private String unreachable(Call call, RequestFailure failure) {
    boolean regional = ConnectSettings.isRegional(uri(), properties);
    return ErrorCode.ENDPOINT_UNREACHABLE.explain(
        cannot(call, "no answer from " + uri(), failure),
        "Check the network, the proxy and uri. "
            + (regional
                ? "A regional host needs Private Service Connect or the internet; without them, set"
                    + " lakerail.endpoint=global."
                : "If the global host is blocked, set lakerail.endpoint=regional and"
                    + " lakerail.location."));
  }

  String catalogNotFound(RequestFailure failure) {
    return failure.serviceMessage().isEmpty()
        ? ErrorCode.CATALOG_NOT_FOUND.explain(
            "There is no catalog service at " + uri() + "." + quote(failure),
            "Remove uri, or end it in /iceberg/v1/restcatalog.")
        : ErrorCode.CATALOG_NOT_FOUND.explain(
            "The service at " + uri() + " has no catalog " + warehouse + "." + quote(failure),
            warehouse.isBucket()
                ? "If this is a bucket of a bl:// catalog, set warehouse to"
                    + " bl://projects/PROJECT/catalogs/CATALOG; gs:// reaches only a catalog that"
                    + " is named after its bucket. Otherwise, correct the bucket's name."
                : "Correct warehouse, or create the catalog.");
  }

  private Optional<String> billing(Call call, RequestFailure failure) {
    String another = ", or name another project in " + billingKey() + ".";
    if (failure.status() == 403
        && !properties.containsKey(StockKeys.BILLING_HEADER)
        && (failure.reason().equals("SERVICE_DISABLED")
            || failure.serviceMessage().contains("quota project"))) {
      // Google then bills the project of gcloud's own client, where every API is off.
      return Optional.of(noBillingProject(call, failure, ""));
    }
    if (failure.reason().equals("SERVICE_DISABLED")
        || failure.serviceMessage().contains("has not been used in project")) {
      return Optional.of(
          ErrorCode.API_DISABLED.explain(
              cannot(call, "the BigLake API is off in " + billedProject(), failure),
              "Run `gcloud services enable biglake.googleapis.com --project "
                  + properties.getOrDefault(StockKeys.BILLING_HEADER, "PROJECT")
                  + "`"
                  + another));
    }
    if (failure.reason().equals("USER_PROJECT_DENIED")
        || failure.serviceMessage().contains("serviceusage.")) {
      return Optional.of(
          ErrorCode.BILLING_PROJECT_DENIED.explain(
              cannot(call, principal + " may not bill " + billedProject(), failure),
              "Grant roles/serviceusage.serviceUsageConsumer on that project" + another));
    }
    return Optional.empty();
  }

  private String noBillingProject(Call call, RequestFailure failure, String otherwise) {
    return ErrorCode.BILLING_PROJECT_MISSING.explain(
        cannot(call, "the request named no project to bill", failure),
        "Set " + ConnectSettings.BILLING_PROJECT.key() + " to a project id." + otherwise);
  }

  private String unauthenticated(Call call, RequestFailure failure) {
    String fixed =
        properties.containsKey(StockKeys.AUTHORIZATION_HEADER)
            ? StockKeys.AUTHORIZATION_HEADER
            : StockKeys.TOKEN;
    String fix;
    if (properties.containsKey(fixed)) {
      fix =
          "A pasted token lasts an hour: remove "
              + fixed
              + " to use Google credentials, which renew.";
    } else if (Identity.authType(properties).equalsIgnoreCase("none")) {
      fix = "Remove " + StockKeys.AUTH_TYPE + ", which sends no credentials.";
    } else {
      fix =
          "Run `gcloud auth application-default login` again, or replace the key; and check "
              + StockKeys.SCOPES
              + ".";
    }
    return ErrorCode.CREDENTIALS_REJECTED.explain(
        cannot(call, "the service doesn't accept the token of " + principal, failure), fix);
  }

  private String forbidden(Call call, RequestFailure failure) {
    Matcher account = CATALOG_ACCOUNT.matcher(failure.serviceMessage());
    if (account.find()) {
      return ErrorCode.CATALOG_STORAGE_DENIED.explain(
          cannot(call, "the catalog's service account has no access to the bucket", failure),
          "Grant roles/storage.objectUser on the bucket to " + account.group() + ".");
    }
    if (failure.reason().equals("ACCESS_TOKEN_SCOPE_INSUFFICIENT")) {
      return ErrorCode.CREDENTIALS_REJECTED.explain(
          cannot(call, "the token's scopes don't cover the service", failure),
          "Remove " + StockKeys.SCOPES + ", and give a VM the cloud-platform scope.");
    }
    String grantee = principal + " " + call.operation().grant();
    if (call.operation() != Operation.CONFIG) {
      return ErrorCode.PERMISSION_DENIED.explain(
          cannot(call, principal + " is not allowed to", failure),
          "Grant "
              + grantee
              + (warehouse.isBigQuery()
                  ? ", roles/bigquery.dataEditor to change a dataset, and access to the bucket."
                  : "."));
    }
    // The first request of a session also meets the billing check and the organisation's policy.
    if (!properties.containsKey(StockKeys.BILLING_HEADER)
        && !failure.serviceMessage().contains("biglake.catalogs.")) {
      return noBillingProject(call, failure, " If that doesn't help, grant " + grantee + ".");
    }
    return ErrorCode.PERMISSION_DENIED.explain(
        cannot(call, principal + " is not allowed to at " + uri(), failure),
        "Grant "
            + grantee
            + ", and check warehouse. If the role is there: "
            + billedProject()
            + " needs the BigLake API on, and the caller roles/serviceusage.serviceUsageConsumer;"
            + " and where policy blocks the global host, set lakerail.endpoint=regional and"
            + " lakerail.location.");
  }

  private String badRequest(Call call, RequestFailure failure) {
    if (failure.serviceMessage().contains("X-Iceberg-Access-Delegation")) {
      return ErrorCode.CREDENTIAL_MODE_CHANGED.explain(
          cannot(
              call,
              "the catalog's credential mode is not the one that this session found",
              failure),
          "Start a new Spark session.");
    }
    ServiceLimit limit = ServiceLimit.causeOf(call, warehouse);
    return limit.code.explain(cannot(call, limit.why, failure), limit.fix);
  }

  private String billingKey() {
    return ConnectSettings.BILLING_PROJECT.key()
        + " ("
        + StockKeys.BILLING_HEADER
        + ", if you set that)";
  }

  private String billedProject() {
    String project = properties.get(StockKeys.BILLING_HEADER);
    return project == null ? "the caller's project" : "project " + project;
  }

  private String uri() {
    return ConnectSettings.EXPLICIT_URI.value(properties);
  }

  private static RuntimeException thrownBy(Consumer<ErrorResponse> stock, RequestFailure failure) {
    try {
      stock.accept(failure.toResponse());
      return new RESTException("Unhandled error: %s", failure.summary());
    } catch (RuntimeException e) {
      return e;
    }
  }

  private static RuntimeException reworded(RuntimeException original, String text) {
    if (original instanceof BadRequestException) {
      return new BadRequestException("%s", text);
    } else if (original instanceof NotAuthorizedException) {
      return new NotAuthorizedException("%s", text);
    } else if (original instanceof ForbiddenException) {
      return new ForbiddenException("%s", text);
    } else if (original instanceof ServiceFailureException) {
      return new ServiceFailureException("%s", text);
    } else if (original instanceof ServiceUnavailableException) {
      return new ServiceUnavailableException("%s", text);
    } else if (original instanceof NamespaceNotEmptyException) {
      return new NamespaceNotEmptyException("%s", text);
    } else if (original instanceof IllegalArgumentException) {
      return new IllegalArgumentException(text);
    } else if (original instanceof UnsupportedOperationException) {
      return new UnsupportedOperationException(text);
    }
    return original instanceof RESTException ? new RESTException("%s", text) : original;
  }
}
