#pragma once

#include "connectors/partition_tree.h"

namespace galley {

/// What a first look at an input finds. Of many folders it lists only those on the way to one.
class FolderSurvey {
 public:
  /// So many folders with files are all looked into.
  static constexpr std::size_t few_folders = 16;

  /// A column that the folders name.
  struct Key {
    std::string column;
    /// Those that were seen.
    std::vector<const PartitionName*> names;
  };

  enum class Takes {
    few,
    all_unless_sought,  ///< All if something is sought, but none of the keys.
    all,
  };

  FolderSurvey(const InputFolder& top, const std::vector<SourceHandle::Comparison>& sought, Takes takes);

  /// From the outermost on. None if the input is not partitioned.
  const std::vector<Key>& keys() const { return keys_; }
  /// The last of those that are sought, or else of all. Null if there is no file.
  const InputFolder* sample() const { return sample_; }
  /// Those with files, if they are few or all were to be taken.
  const std::optional<InputFolders>& all() const { return all_; }
  /// Of those with files: as many as there would be if each level were like that on the way to the sample.
  double estimated_folders() const { return all_ ? static_cast<double>(all_->size()) : estimate(is_any); }

  /// Offers ever less likely sets of folders to take the columns from, until one `is_good`. False if none is.
  bool choose(const std::function<bool(const InputFolders&)>& is_good) const;

  static bool is_any(const InputFolder& /*folder*/) { return true; }

 private:
  double estimate(const FolderTest& wanted) const;
  std::optional<InputFolders> at_most(std::size_t most, const FolderTest& wanted) const;
  void find_keys();
  void find_values();
  void add_keys_of(const InputFolder& folder);

  const InputFolder& top_;
  FolderTest is_sought_;
  const InputFolder* sample_ = nullptr;
  std::optional<InputFolders> all_, sought_;
  std::vector<Key> keys_;
};

}  // namespace galley
