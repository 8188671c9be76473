#include "connectors/s3_store.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <aws/core/client/RetryStrategy.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>

#include <cstdlib>
#include <random>

#include "base/unicode.h"

namespace galley {
namespace {

namespace model = Aws::S3::Model;
using AwsError = Aws::Client::AWSError<Aws::Client::CoreErrors>;

constexpr int connect_seconds = 4;
/// For which a server may neither send nor take a byte.
constexpr int silent_seconds = 10;

/// The same for both clients: about three seconds of ever longer pauses.
class Retries final : public arrow::fs::S3RetryStrategy, public Aws::Client::RetryStrategy {
 public:
  bool ShouldRetry(const AWSErrorDetail& error, std::int64_t retries) override {
    return error.should_retry && has_patience(error.message, retries);
  }
  bool ShouldRetry(const AwsError& error, long retries) const override {
    return error.ShouldRetry() && has_patience(error.GetMessage(), retries);
  }
  std::int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, std::int64_t retries) override {
    return pause_millis(retries);
  }
  long CalculateDelayBeforeNextRetry(const AwsError& /*error*/, long retries) const override {
    return pause_millis(retries);
  }

 private:
  static bool has_patience(std::string_view message, std::int64_t retries) {
    const bool has_timed_out = message.contains("curlCode: 28");
    return retries < (has_timed_out ? 1 : 6);
  }

  /// By chance up to twice as long, so that calls that failed together do not come back together.
  static std::int64_t pause_millis(std::int64_t retries) {
    const std::int64_t least = std::int64_t{32} << retries;
    return least + std::random_device()() % least;
  }
};

arrow::fs::S3Options arrow_options(const S3Settings& settings) {
  using arrow::fs::S3Options;
  S3Options options = settings.access_key.empty()
                          ? S3Options::Defaults()
                          : S3Options::FromAccessKey(settings.access_key, settings.secret_key, settings.session_token);
  std::string_view host = settings.endpoint;
  if (const std::size_t end = host.find("://"); end != std::string_view::npos) {
    options.scheme = equal_ignoring_case(host.substr(0, end), "http")    ? "http"
                     : equal_ignoring_case(host.substr(0, end), "https") ? "https"
                                                                         : "";
    host.remove_prefix(end + 3);
  }
  while (host.ends_with('/')) host.remove_suffix(1);
  if (options.scheme.empty() || host.contains('@') || host.empty() != settings.endpoint.empty()) {
    throw Error(Code::script,
                "the endpoint of S3 must be a host, or a URL with http:// or https:// and without a user");
  }
  options.endpoint_override = host;
  options.region = settings.region;
  options.connect_timeout = connect_seconds;
  options.request_timeout = silent_seconds;
  options.retry_strategy = std::make_shared<Retries>();
  if (const char* const bundle = std::getenv("AWS_CA_BUNDLE")) options.tls_ca_file_path = bundle;
  return options;
}

Aws::S3::S3Client client_like(const arrow::fs::S3FileSystem& system) {
  const arrow::fs::S3Options options = system.options();
  Aws::S3::S3ClientConfiguration settings(Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  settings.region = system.region();
  settings.scheme = options.scheme == "http" ? Aws::Http::Scheme::HTTP : Aws::Http::Scheme::HTTPS;
  settings.endpointOverride = options.endpoint_override;
  settings.useVirtualAddressing = options.endpoint_override.empty();
  settings.caFile = options.tls_ca_file_path;
  settings.connectTimeoutMs = connect_seconds * 1000L;
  settings.requestTimeoutMs = silent_seconds * 1000L;
  settings.retryStrategy = std::make_shared<Retries>();
  settings.disableExpectHeader = true;
  settings.payloadSigningPolicy = Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Never;
  // Many servers other than AWS's know none of the optional checksums.
  settings.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  return {options.credentials_provider, nullptr, settings};
}

}  // namespace

S3Store::S3Store(const std::shared_ptr<arrow::fs::S3FileSystem>& system, S3Settings settings)
    : ArrowStore(system), client(client_like(*system)), settings_(std::move(settings)) {
  if (settings_.endpoint.empty()) settings_.endpoint = "AWS in " + system->region();
}

std::string S3Store::inner(const std::string& path) const {
  const RemotePath remote(path);
  return remote.key.empty() ? remote.host : child_of(remote.host, remote.key);
}

Error S3Store::failure(std::string_view action, const std::string& path, std::string cause) const {
  // A server may quote the request.
  for (const std::string& secret : {settings_.secret_key, settings_.session_token, settings_.access_key}) {
    if (secret.empty()) continue;
    for (auto at = cause.find(secret); at != std::string::npos; at = cause.find(secret, at + 3)) {
      cause.replace(at, secret.size(), "***");
    }
  }
  // Arrow begins with the key and the bucket once more.
  constexpr std::string_view lead = "AWS Error ";
  if (const auto at = cause.find(lead); at != std::string::npos) cause.erase(0, at + lead.size());
  const bool is_refused = cause.contains("ACCESS") || cause.contains("Access") || cause.contains("SIGNATURE");
  return Error(Code::io, "cannot {} {} at {}: {}", action, path, settings_.endpoint, trimmed(from_utf8_lossy(cause)))
      .hint(is_refused ? "are access_key, secret_key and region right, and do the keys have the permission?" : "");
}

std::optional<FileEntry> S3Store::status(const std::string& path) const {
  std::optional<FileEntry> entry = ArrowStore::status(path);
  if (entry) return entry;
  // Keys that may see only a part of a bucket get no answer here.
  const auto bucket = system().GetFileInfo(RemotePath(path).host);
  if (bucket.ok() && !bucket->IsDirectory()) throw failure("find", path, "there is no such bucket");
  return std::nullopt;
}

std::vector<FileEntry> S3Store::list_starting(const std::string& start) const {
  const RemotePath remote(start);
  model::ListObjectsV2Request request;
  request.SetBucket(remote.host);
  request.SetPrefix(remote.key);
  std::vector<FileEntry> entries;
  while (true) {
    const auto page = result_of("list", start, client.ListObjectsV2(request));
    for (const model::Object& object : page.GetContents()) {
      if (!object.GetKey().starts_with(remote.key) || object.GetKey().ends_with('/')) continue;
      entries.push_back(
          {object.GetKey().substr(remote.key.size()), false, static_cast<std::uint64_t>(object.GetSize())});
    }
    if (!page.GetIsTruncated()) return entries;
    const std::string& next = page.GetNextContinuationToken();
    if (next.empty() || next == request.GetContinuationToken()) throw failure("list", start, "the listing breaks off");
    request.SetContinuationToken(next);
  }
}

RemoteStore::Version S3Store::version(const std::string& path) const {
  const auto file = checked("read", path, system().OpenInputFile(inner(path)));
  const auto metadata = checked("read", path, file->ReadMetadata());
  return {static_cast<std::uint64_t>(checked("read", path, file->GetSize())), metadata->Get("ETag").ValueOr("")};
}

void S3Store::remove(const std::string& path) const {
  result_of("remove", path, client.DeleteObject(request_for<model::DeleteObjectRequest>(path)));
}

std::unique_ptr<const RemoteStore> connect_to_s3(const S3Settings& settings) {
  // Arrow's log would go to standard output, with the requests in it.
  static const arrow::Status started = arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off});
  const auto system = started.ok() ? arrow::fs::S3FileSystem::Make(arrow_options(settings)) : started;
  if (!system.ok()) throw Error(Code::io, "cannot start the S3 client: {}", system.status().message());
  return std::make_unique<S3Store>(*system, settings);
}

}  // namespace galley
