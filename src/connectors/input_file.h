#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "spi/source.h"

namespace galley {

class RemoteObject;

/// One version of a file, as any process can find it.
struct FileVersion {
  std::string path;
  std::uint64_t size = 0;
  /// The time of its last change, or the object's version. Not known for an object that was never read.
  std::optional<std::string> tag;
  /// For a remote file, how to reach it.
  std::shared_ptr<const Options> storage;
};

/// A file that CREATE found.
class InputFile {
 public:
  /// A local one, with an absolute path. It is read as it is at the time.
  static std::shared_ptr<const InputFile> listed(const std::string& path);
  explicit InputFile(std::shared_ptr<RemoteObject> remote);
  /// Reading any other version is an error.
  explicit InputFile(const FileVersion& version);

  const std::string& path() const { return path_; }
  /// For `s3d:`, only the key.
  std::string uri() const;
  bool is_remote() const { return remote_ != nullptr; }
  /// As it was when the file was listed.
  std::uint64_t size() const { return size_; }

  std::shared_ptr<const File> open() const;

  /// As it was when it was listed, or, if it is remote, first read.
  FileVersion version() const;
  /// What `open` would give now, unless it is held. It may ask a server.
  FileVersion current_version() const;
  /// For a file that was made from a version, after the last read: it is an error if it has changed meanwhile.
  void check_version() const;

  /// If the file is in `folder`, at any depth, keeps it open or copies it, so that `open` gives this content even after
  /// it is replaced.
  void hold_if_in(const std::string& folder) const;
  /// Of a local file: its own, and that of each link of the chain that leads to it. Replacing any changes the content.
  const std::vector<std::string>& folders() const;
  /// Whether only this process has its content: it is held, or is a name like /dev/stdin.
  bool is_only_here() const;

  /// Says which file is likely to be read after this one.
  void precede(const InputFile& next) const;

 private:
  void hold_copy() const;

  std::string path_;
  std::uint64_t size_;
  /// Of a local file.
  std::optional<std::string> tag_;
  bool is_pinned_ = false;
  std::shared_ptr<RemoteObject> remote_;
  mutable std::once_flag are_folders_found_;
  mutable std::vector<std::string> folders_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const File> held_;
  /// Why a copy could not be made.
  mutable std::shared_ptr<const Error> loss_;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

/// To be read in this order.
InputFiles files_of(const std::vector<FileVersion>& versions);

struct DividedFiles {
  DividedScan scan;
  /// For each part, those of the source that it reads.
  std::vector<std::vector<const InputFile*>> files;
};

/// The part of a source that is the same for all formats of files.
class FileSource : public Source {
 public:
  const SourceMetadata& metadata() const final { return metadata_; }
  void hold_files_in(const std::string& folder) const final;
  std::optional<std::vector<std::string>> folders() const final;
  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& sizes) const final;
  /// The same, with the files of each part.
  std::optional<DividedFiles> divide_with_files(const ScanRequest& request, const PartSizes& sizes) const;

 protected:
  /// It is called only if other processes can read all the files.
  virtual std::optional<DividedFiles> divide_files(const ScanRequest& /*request*/, const PartSizes& /*sizes*/) const {
    return std::nullopt;
  }
  /// Fills in the metadata's `bytes` and `summary`.
  explicit FileSource(InputFiles files);

  InputFiles files_;
  SourceMetadata metadata_;
};

}  // namespace galley
