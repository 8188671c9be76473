#include "connectors/remote_path.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// Whether it has only letters, digits and these marks.
bool is_spelt_with(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) { return is_ascii_letter(c) || is_digit(c) || marks.contains(c); });
}

}  // namespace

std::string_view scheme_of(std::string_view path) {
  const std::size_t colon = path.find(':');
  if (colon == std::string_view::npos || !is_ascii_letter(path[0])) return "";
  return is_spelt_with(path.substr(0, colon), "+-.") ? path.substr(0, colon) : "";
}

bool is_remote_path(std::string_view path) {
  constexpr std::array schemes{"s3", "s3a", "s3n", "s3d", "hdfs"};
  const std::string_view own = scheme_of(path);
  return std::ranges::any_of(schemes, [&](std::string_view scheme) { return equal_ignoring_case(scheme, own); });
}

bool is_direct_path(std::string_view path) { return is_remote_path(path) && RemotePath(path).is_direct(); }

RemotePath::RemotePath(std::string_view path) : scheme(lower_cased(scheme_of(path))) {
  std::string_view rest = path.substr(scheme.size() + 1);
  if (rest.starts_with("//")) {
    host = rest.substr(2, rest.find('/', 2) - 2);
    rest.remove_prefix(2 + host.size());
  }
  key = rest.substr(rest.starts_with('/') ? 1 : 0);
  // What does not fit may be a pair of keys, so it is not shown.
  if (is_on_hdfs() ? !is_spelt_with(host, ".-_:@[]") : host.empty() || !is_spelt_with(host, ".-_")) {
    throw Error(Code::script, "a path with {}: must begin with {}://{}/", scheme, scheme,
                is_on_hdfs() ? "HOST" : "BUCKET")
        .hint(is_on_hdfs() ? "" : "a bucket's name is no pattern, and keys go into access_key and secret_key");
  }
  if (key.contains('\0')) throw Error(Code::script, "the path {} holds a zero byte", shown(path));
}

RemotePath RemotePath::of_script(std::string_view path) {
  RemotePath remote(path);
  if (!remote.is_direct()) return remote;
  if (remote.key.ends_with('*')) remote.key.pop_back();
  if (remote.key.empty()) throw Error(Code::script, "the path {} has no prefix after its bucket", shown(path));
  return remote;
}

std::string RemotePath::normal() const {
  std::string inner = std::filesystem::path("/./" + key).lexically_normal();
  if (inner.ends_with('/') && (inner.size() > 1 || !host.empty())) inner.pop_back();
  return formatted("{}://{}{}", scheme, host, inner);
}

bool RemotePath::is_in(const RemotePath& folder) const {
  // One cluster goes by several names.
  const bool shares_root = is_on_hdfs() == folder.is_on_hdfs() && (is_on_hdfs() || host == folder.host);
  return shares_root && (folder.key.empty() || key == folder.key || key.starts_with(folder.key + '/'));
}

}  // namespace galley
