package dev.lakerail.storage;

import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageException;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.base.Strings;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * One page of a folder's objects. Google's client would build two objects for each by reflection,
 * which costs a VACUUM as much CPU time as reading all its manifests.
 */
final class ListingPage {
  final List<FileInfo> files = new ArrayList<>();

  /** Null on the last page. */
  final @Nullable String nextToken;

  private ListingPage(String bucket, JsonNode json) {
    this.nextToken = Strings.emptyToNull(json.path("nextPageToken").textValue());
    for (JsonNode object : json.path("items")) {
      String created = object.path("timeCreated").textValue();
      files.add(
          new FileInfo(
              "gs://" + bucket + "/" + JsonUtil.getString("name", object),
              Long.parseLong(JsonUtil.getString("size", object)),
              // An object of unknown age must not look old.
              created == null ? Long.MAX_VALUE : Instant.parse(created).toEpochMilli()));
    }
  }

  static ListingPage fetch(PooledRequests requests, BlobId folder, @Nullable String token) {
    Map<String, String> parameters = new LinkedHashMap<>();
    parameters.put("prefix", folder.getName());
    parameters.put("fields", "nextPageToken,items(name,size,timeCreated)");
    if (token != null) {
      parameters.put("pageToken", token);
    }
    byte[] json = requests.list(folder.getBucket(), parameters);
    try {
      // Unlike readTree, this fails on an empty answer, which must not pass for an empty folder.
      return new ListingPage(folder.getBucket(), JsonUtil.mapper().readValue(json, JsonNode.class));
    } catch (IOException e) {
      throw new StorageException(e);
    }
  }
}
