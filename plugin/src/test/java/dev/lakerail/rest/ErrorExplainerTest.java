package dev.lakerail.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorExplainerTest {
  private static final String TABLES = "v1/namespaces/sales/tables";
  private static final Call LIST = Call.get(TABLES);
  private static final Call LOAD = Call.get(TABLES + "/orders");

  private final Map<String, String> properties =
      new HashMap<>(
          Map.of(
              "warehouse",
              "bl://projects/acme/catalogs/lake",
              "uri",
              "http://127.0.0.1:9/iceberg",
              "header.x-goog-user-project",
              "acme"));

  @ParameterizedTest
  @CsvSource({
    "400,REQUEST_REFUSED",
    "401,CREDENTIALS_REJECTED",
    "403,PERMISSION_DENIED",
    "418,REQUEST_REFUSED",
    "429,QUOTA_EXHAUSTED",
    "500,SERVICE_FAILED",
    "503,SERVICE_FAILED"
  })
  void failedListingKeepsStocksTypeAndNeverReadsAsAnEmptySchema(int status, ErrorCode code) {
    RequestFailure failure = answer(status, "No.");
    Consumer<ErrorResponse> stock = ErrorHandlers.namespaceErrorHandler();

    RuntimeException ours = explainer().explain(LIST, failure, stock);

    assertThat(ours)
        .hasSameClassAs(catchThrowable(() -> stock.accept(failure.toResponse())))
        .hasMessageContainingAll("[LAKERAIL_" + code + "]", "list the tables of sales", " Fix: ");
    assertThat(ExceptionUtils.getStackTrace(ours))
        .doesNotContain("NoSuchTableException", "NoSuchNamespaceException");
  }

  @Test
  void answersThatSparkActsOnAreLeftAlone() {
    assertThat(explain(LOAD, answer(404, "Gone")))
        .isInstanceOf(NoSuchTableException.class)
        .hasMessage("Gone");
    assertThat(explain(new Call(HTTPMethod.POST, TABLES, null), answer(409, "There")))
        .isInstanceOf(AlreadyExistsException.class)
        .hasMessage("There");
  }

  @ParameterizedTest
  @CsvSource({
    "bl://projects/acme/catalogs/lake, or create the catalog, bucket",
    "gs://lake, set warehouse to bl://projects/PROJECT/catalogs/CATALOG, create"
  })
  void missingCatalogIsNoMissingNamespace(String warehouse, String advice, String noAdvice) {
    properties.put("warehouse", warehouse);

    for (String path : List.of("v1/config", "v1/namespaces")) {
      assertThat(explain(Call.get(path), answer(404, "No such catalog")))
          .isExactlyInstanceOf(RESTException.class)
          .hasMessageContainingAll("[LAKERAIL_CATALOG_NOT_FOUND]", advice)
          .hasMessageNotContaining(noAdvice);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GET,namespaces,namespaces.list,metadataViewer",
    "POST,namespaces/sales/properties,namespaces.update,editor",
    "GET,namespaces/sales/tables/orders,tables.get,viewer",
    "GET,namespaces/sales/tables/orders/credentials,tables.getData,viewer",
    "DELETE,namespaces/sales/tables/orders,tables.delete,editor",
    "POST,namespaces/sales/register,tables.register,admin"
  })
  void missingPermissionNamesTheCallerAndTheLeastRole(
      HTTPMethod method, String path, String permission, String role) {
    assertThat(
            explain(
                new Call(method, "v1/projects/1/catalogs/lake/" + path, null),
                answer(403, "Denied")))
        .isInstanceOf(ForbiddenException.class)
        .hasMessageContaining(
            "Grant ann roles/biglake.%s (permission biglake.%s)", role, permission);
  }

  @ParameterizedTest
  @CsvSource({
    "403,API has not been used in project 1,API_DISABLED,--project acme",
    "403,Grant serviceusage.services.use,BILLING_PROJECT_DENIED,serviceUsageConsumer",
    "403,b@gcp-sa-biglakerestcatalog.example lacks access,CATALOG_STORAGE_DENIED,to b@gcp-sa",
    "400,X-Iceberg-Access-Delegation header must not contain,CREDENTIAL_MODE_CHANGED,new Spark"
        + " session",
    "400,The metadata file was not found,FILE_MISSING,RESTORE TABLE sales.orders FROM STORAGE",
    "500,No such object: t/metadata/1.json,FILE_MISSING,RESTORE TABLE sales.orders FROM STORAGE"
  })
  void servicesMessageSharpensTheAdvice(int status, String message, ErrorCode code, String fix) {
    assertThat(explain(LOAD, answer(status, message)).getMessage())
        .containsSubsequence("[LAKERAIL_" + code + "]", message, " Fix: ", fix);
  }

  @Test
  void secretThatTheServiceEchoesIsMasked() {
    properties.put("token", "pasted-secret");

    assertThat(explain(LOAD, answer(401, "Bad token pasted-secret")))
        .hasMessageContaining("remove token")
        .hasMessageNotContaining("pasted-secret");
  }

  @Test
  void dropIsInDoubtOnlyIfItMayHaveReachedTheService() {
    Call drop = Call.deleteAtMostOnce(LOAD.path());

    assertThat(explain(drop, RequestFailure.unanswered(new SocketTimeoutException())))
        .hasMessageContainingAll("[LAKERAIL_ENDPOINT_UNREACHABLE]", "may or may not");
    assertThat(explain(drop, RequestFailure.unanswered(new ConnectException())))
        .hasMessageNotContaining("may or may not");
  }

  private RuntimeException explain(Call call, RequestFailure failure) {
    return explainer().explain(call, failure, ErrorHandlers.tableErrorHandler());
  }

  private ErrorExplainer explainer() {
    return new ErrorExplainer(properties, "ann");
  }

  private static RequestFailure answer(int status, String message) {
    return RequestFailure.parse(status, "{\"error\": {\"message\": \"" + message + "\"}}");
  }
}
