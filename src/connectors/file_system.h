#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/input_file.h"
#include "connectors/path_pieces.h"
#include "connectors/remote_path.h"

// The places that files are read from: the local disks, S3 and HDFS. A path here is whole and has no pattern and no
// final slash: `/data/a.csv`, `s3://bucket/data/a.csv`.
namespace galley {

struct FileEntry {
  std::string name;
  /// Or a link to one.
  bool is_folder = false;
  /// A remote listing gives it. For a local file, ask its `InputFile`.
  std::uint64_t size = 0;

  bool is_hidden() const { return is_hidden_name(name, is_folder); }
};

/// Several threads may use it at once. Every failure is an `Error` that names the path.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Whether each call waits for a server, so that one `list_below` is cheaper than a `list` of every folder.
  virtual bool is_remote() const = 0;
  /// Nothing if there is no such file or folder.
  virtual std::optional<FileEntry> status(const std::string& path) const = 0;
  /// What is directly in a folder, hidden entries too, in byte order of the names.
  virtual std::vector<FileEntry> list(const std::string& folder) const = 0;
  /// The files at any depth, without hidden ones and those in hidden folders, in byte order of their paths.
  virtual InputFiles list_below(const std::string& folder) const = 0;
  /// The file at `path`, for which `status` or `list` gave `entry`. It asks no server, and opens nothing yet.
  virtual std::shared_ptr<const InputFile> file(const std::string& path, const FileEntry& entry) const = 0;
};

struct Location {
  std::shared_ptr<const FileSystem> system;
  std::string path;
};

/// What a path without patterns stands for. Its scheme chooses the file system, and the options of an adapter say how
/// to reach it.
Location locate(std::string_view path, const Options& options);

/// The files on S3 whose paths begin with `start`, in byte order, without hidden ones that it does not spell out.
InputFiles list_starting(const std::string& start, const Options& options);

/// `options`, and after them those that `locate` reads. Every adapter of files declares them.
std::vector<OptionSpec> with_storage_options(std::vector<OptionSpec> options);

}  // namespace galley
