#pragma once

#include <string>
#include <string_view>

namespace galley {

/// The scheme of a URI, or an empty text for a plain path.
std::string_view scheme_of(std::string_view path);

/// Whether the path has the scheme of S3 or HDFS.
bool is_remote_path(std::string_view path);
/// Whether it has the scheme `s3d:`.
bool is_direct_path(std::string_view path);

/// `SCHEME://HOST/KEY`, on S3 or HDFS.
struct RemotePath {
  /// A path that names no proper bucket or host is an error.
  explicit RemotePath(std::string_view path);
  /// As a script gives it: the prefix of `s3d:` must be there, and loses a final `*`.
  static RemotePath of_script(std::string_view path);

  bool is_on_hdfs() const { return scheme == "hdfs"; }
  /// Whether it is Data Cooker's `s3d:`, whose key is the start of many.
  bool is_direct() const { return scheme == "s3d"; }
  /// Without `.`, `..`, and doubled or final slashes.
  std::string normal() const;
  /// Whether it is `folder` or below it, by whichever of S3's schemes.
  bool is_in(const RemotePath& folder) const;

  /// In lower case.
  std::string scheme;
  /// The bucket, or the name node, which may be left out.
  std::string host;
  std::string key;
};

}  // namespace galley
