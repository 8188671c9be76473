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

/// A file that CREATE found.
class InputFile {
 public:
  /// `path` is absolute.
  InputFile(std::string path, std::uint64_t size) : path_(std::move(path)), size_(size) {}
  explicit InputFile(std::shared_ptr<RemoteObject> remote);

  const std::string& path() const { return path_; }
  /// For `s3d:`, only the key.
  std::string uri() const;
  bool is_remote() const { return remote_ != nullptr; }
  /// As it was when the file was listed.
  std::uint64_t size() const { return size_; }

  std::shared_ptr<const File> open() const;

  /// If the file is in `folder`, at any depth, keeps it open or copies it, so that `open` gives this content even after
  /// it is replaced.
  void hold_if_in(const std::string& folder) const;

  /// Says which file is likely to be read after this one.
  void precede(const InputFile& next) const;

 private:
  void hold_copy() const;

  std::string path_;
  std::uint64_t size_;
  std::shared_ptr<RemoteObject> remote_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const File> held_;
  /// Why a copy could not be made.
  mutable std::shared_ptr<const Error> loss_;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

/// The part of a source that is the same for all formats of files.
class FileSource : public Source {
 public:
  const SourceMetadata& metadata() const final { return metadata_; }
  void hold_files_in(const std::string& folder) const final;

 protected:
  /// Fills in the metadata's `bytes` and `summary`.
  explicit FileSource(InputFiles files);

  InputFiles files_;
  SourceMetadata metadata_;
};

}  // namespace galley
