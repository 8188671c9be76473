#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "connectors/file_search.h"
#include "connectors/partition_names.h"

namespace galley {

/// A folder of an input. It is listed when its content is first wanted, and never again.
class InputFolder {
 public:
  struct Content {
    InputFiles files;
    /// By name.
    std::vector<std::unique_ptr<const InputFolder>> folders;
    std::vector<std::string> near_misses;
  };

  /// What one item of a path's list names. Its folders share it.
  struct Item {
    std::size_t number = 0;
    std::string text;
    std::shared_ptr<const FileSystem> system;
    FileMatcher matcher;
  };

  /// Above the items of the handle's path. The part of an item before its first wildcard names only `declared` columns.
  static std::unique_ptr<const InputFolder> top_of(const SourceHandle& handle, std::span<const std::string> declared);
  /// Holds just these files, whatever folders they are in.
  explicit InputFolder(InputFiles files) : content_(Content{std::move(files)}) {}
  InputFolder(const InputFolder& parent, std::shared_ptr<const Item> item, FileMatcher::Folder place);

  const std::string& path() const { return place_.path; }
  /// Null for the top.
  const InputFolder* parent() const { return parent_; }
  const Item* item() const { return item_.get(); }
  bool is_remote() const { return item_ && item_->system->is_remote(); }

  /// Mostly one, or none if it is no partition.
  std::span<const PartitionName> names() const { return names_; }
  /// The outermost on the way to this folder. Null if there is none.
  const PartitionName* name_for(std::string_view column) const;

  /// Any thread may call these.
  const Content& content() const;
  bool is_listed() const;

  /// As `Source::hold_files_in`. It lists only what is in or above `replaced`.
  void hold_files_in(const std::string& replaced) const;

 private:
  bool links_back() const;
  bool overlaps(const std::string& other) const;

  const InputFolder* parent_ = nullptr;
  std::shared_ptr<const Item> item_;
  FileMatcher::Folder place_;
  std::vector<PartitionName> names_;
  mutable std::mutex mutex_;
  mutable std::optional<Content> content_;
};

using InputFolders = std::vector<const InputFolder*>;
using FolderTest = std::function<bool(const InputFolder&)>;

/// The folders that have files, level by level. One that is not `wanted` is not listed. Nothing as soon as there can be
/// more than `most`.
std::optional<InputFolders> folders_with_files(const InputFolder& top, const FolderTest& wanted,
                                               std::size_t most = SIZE_MAX);

/// The first of which `is_good` holds, of those that have files and can be listed, from the last one backwards. Null if
/// there is none.
const InputFolder* last_folder(const InputFolder& top, const FolderTest& wanted, const FolderTest& is_good);

struct FileInFolder {
  std::shared_ptr<const InputFile> file;
  const InputFolder* folder;
};

/// In the order in which they are read.
std::vector<FileInFolder> files_in(const InputFolders& folders);
InputFiles without_folders(std::span<const FileInFolder> files);

}  // namespace galley
