#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/file_system.h"

// What S3 and HDFS can do. Paths are whole URIs. Every call blocks until the server has answered or is given up, and
// a failure is an `Error` that names the path and the server. Several threads may call at once.
namespace galley {

/// A file that nobody sees before `publish`. It does nothing by being made or destroyed.
class Upload {
 public:
  virtual ~Upload() = default;

  /// Parts count from 0, and may be sent at once. All but the last have the same size.
  virtual void send(int part, std::string_view bytes) = 0;
  /// All parts have been sent.
  virtual void publish() = 0;
  /// Removes what was sent, unless it was published. Parts that are still on their way fail.
  virtual void abort() = 0;
  /// All parts have been sent. Gives what `UploadGroup::adopt` needs.
  virtual std::string hand_over() = 0;
};

/// The uploads that the tasks of a cluster make for one output. The store keeps track of them, so that the driver finds
/// even those of attempts that it never hears of. It does nothing by being destroyed, and its uploads may outlast it.
class UploadGroup {
 public:
  /// By which every process finds the same group.
  struct Name {
    /// A hidden name that nothing else has, in a folder that all the files are in or below.
    std::string place;
    std::string id;
  };

  virtual ~UploadGroup() = default;

  // For a task.
  virtual std::unique_ptr<Upload> upload(const std::string& path, const std::string& content_type) const = 0;
  /// It is an error if the group has been closed. If not, closing will find all uploads that have sent a part so far.
  virtual void check_open() const = 0;

  // For the driver.
  virtual std::unique_ptr<Upload> adopt(const std::string& path, const std::string& handed_over) = 0;
  /// Aborts the uploads that were not adopted. The others must be over. It calls `progress` as the server answers.
  virtual void close(const std::function<void()>& progress) const = 0;
};

class RemoteStore {
 public:
  struct Version {
    std::uint64_t size = 0;
    /// Changes with the content.
    std::string tag;
  };

  virtual ~RemoteStore() = default;

  virtual std::optional<FileEntry> status(const std::string& path) const = 0;
  /// Nothing if there is no such folder. With `at_any_depth`, the names are paths from the folder.
  virtual std::vector<FileEntry> list(const std::string& folder, bool at_any_depth) const = 0;
  /// The files whose paths begin with `start`, each named by the rest of its path.
  virtual std::vector<FileEntry> list_starting(const std::string& start) const = 0;

  virtual Version version(const std::string& path) const = 0;
  /// If the file no longer has `size` bytes, `into` may be filled with anything.
  virtual void read(const std::string& path, std::uint64_t size, std::uint64_t offset, std::span<char> into) const = 0;

  /// The store must outlast it.
  virtual std::unique_ptr<Upload> upload(const std::string& path, const std::string& content_type) const = 0;
  virtual UploadGroup::Name open_group(const std::string& place) const = 0;
  virtual std::unique_ptr<UploadGroup> group(const UploadGroup::Name& name) const = 0;
  virtual void remove(const std::string& path) const = 0;
};

/// The store of a remote path, reached as the options say. It is made when first asked for, and lasts as long as the
/// process.
const RemoteStore& store_of(const std::string& path, const Options& options);

/// Just the options of storage, with the endpoint and the region that this process's environment gives, for another
/// process.
Options settled_storage_options(const Options& options);

struct S3Settings {
  /// Both or neither.
  std::string access_key, secret_key;
  std::string session_token, endpoint, region;

  auto operator<=>(const S3Settings&) const = default;
};

std::unique_ptr<const RemoteStore> connect_to_s3(const S3Settings& settings);
/// An empty name stands for the default of Hadoop's configuration.
std::unique_ptr<const RemoteStore> connect_to_hdfs(const std::string& name_node);

}  // namespace galley
