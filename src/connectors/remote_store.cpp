#include "connectors/remote_store.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/remote_calls.h"
#include "connectors/remote_path.h"

namespace galley {
namespace {

/// The option, or else the first of the environment's variables that is set.
std::string setting(const Options& options, std::string_view name, std::initializer_list<const char*> variables = {}) {
  std::string text = options.has(name) ? options.text(name) : "";
  for (const char* const variable : variables) {
    if (const char* const value = std::getenv(variable); value && text.empty()) text = value;
  }
  text = std::string(trimmed(text));
  // Each goes into a header or a URL.
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    throw Error(Code::script, "the {} of S3 holds a control character", name);
  }
  return text;
}

S3Settings s3_settings(const Options& options) {
  S3Settings settings{.endpoint = setting(options, "endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                      .region = setting(options, "region", {"AWS_REGION", "AWS_DEFAULT_REGION"})};
  if (!setting(options, "access_key").empty() && !setting(options, "secret_key").empty()) {
    settings.access_key = setting(options, "access_key");
    settings.secret_key = setting(options, "secret_key");
    settings.session_token = setting(options, "session_token");
  }
  return settings;
}

template <class Key>
const RemoteStore& connected(const Key& key, std::unique_ptr<const RemoteStore> (*connect)(const Key&)) {
  static std::mutex mutex;
  // Never destroyed, as calls may be under way when the process ends.
  static auto& stores = *new std::map<Key, const RemoteStore*>;
  const std::scoped_lock lock(mutex);
  const RemoteStore*& store = stores[key];
  if (!store) store = awaited(in_background([key, connect] { return connect(key).release(); }));
  return *store;
}

}  // namespace

const RemoteStore& store_of(const std::string& path, const Options& options) {
  const RemotePath remote(path);
  return remote.is_on_hdfs() ? connected(remote.host, connect_to_hdfs) : connected(s3_settings(options), connect_to_s3);
}

Options settled_storage_options(const Options& options) {
  const S3Settings settings = s3_settings(options);
  Options sent;
  const auto set = [&](const char* name, std::string_view text) { sent.set(name, Value(text)); };
  set("access_key", settings.access_key);
  set("secret_key", settings.secret_key);
  set("session_token", settings.session_token);
  set("endpoint", settings.endpoint);
  set("region", settings.region);
  return sent;
}

std::vector<OptionSpec> with_storage_options(std::vector<OptionSpec> options) {
  options.append_range(std::vector<OptionSpec>{
      {.name = "access_key",
       .doc = "For S3, with secret_key. Unless both are set, the keys come from AWS's environment, profile or role.",
       .secret = true},
      {.name = "secret_key", .doc = "For S3, with access_key.", .secret = true},
      {.name = "session_token", .doc = "For S3, if the two keys are temporary ones.", .secret = true},
      {.name = "endpoint",
       .doc = "For S3: a URL, or a host for HTTPS. By default AWS_ENDPOINT_URL, or else AWS itself."},
      {.name = "region", .doc = "For S3. By default AWS_REGION, or else that of the profile."},
  });
  return options;
}

}  // namespace galley
