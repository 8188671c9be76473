#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/file.h"
#include "spi/source.h"

namespace galley {

/// A file that CREATE found.
class InputFile {
 public:
  /// `path` is absolute.
  InputFile(std::string path, std::uint64_t size) : path_(std::move(path)), size_(size) {}

  const std::string& path() const { return path_; }
  std::string uri() const { return "file:" + path_; }
  /// As it was when the file was listed.
  std::uint64_t size() const { return size_; }

  std::shared_ptr<const File> open() const;

  /// If the file is in `folder`, at any depth, keeps it open, so that `open` gives this content even after it is
  /// replaced.
  void hold_if_in(const std::string& folder) const;

 private:
  std::string path_;
  std::uint64_t size_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const File> held_;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

/// The part of a source that is the same for all formats of files.
class FileSource : public Source {
 public:
  const SourceMetadata& metadata() const final { return metadata_; }
  void hold_files_in(const std::string& folder) const final;

 protected:
  /// Lists the handle's files, and fills in the metadata's `bytes` and `summary`.
  FileSource(const SourceHandle& handle, Console& console);

  InputFiles files_;
  SourceMetadata metadata_;
};

}  // namespace galley
