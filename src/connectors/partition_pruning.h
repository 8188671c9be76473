#pragma once

#include "connectors/partition_table.h"

namespace galley {

/// The files of a table that a scan must read.
class ChosenFiles {
 public:
  /// Applies all the ranges and filters that read no stored field. It lists no folder that they rule out.
  ChosenFiles(const PartitionTable& table, const ScanRequest& request, Console& console);

  const std::vector<FileInFolder>& files() const { return files_; }

  /// `1 of 1000 folders by day`, for each level. Empty without keys.
  std::string report() const;

 private:
  struct Count {
    std::size_t seen = 0, taken = 0;
  };

  /// Nothing if the field is not known at this folder, or its name does not fit.
  using ValueOf = std::function<std::optional<Value>(std::size_t field)>;

  bool may_pass(const ValueOf& value_of) const;
  bool takes(const InputFolder& folder);
  bool takes(const FileInFolder& file) const;
  void warn_of_missing_keys(const InputFolders& folders) const;
  void warn_of_odd_names(const InputFolders& entered) const;

  const PartitionTable& table_;
  const ScanRequest& request_;
  Console& console_;
  std::vector<std::pair<const ScanFilter*, std::unique_ptr<RowTest>>> tests_;
  std::vector<Count> counts_;
  std::vector<FileInFolder> files_;
};

bool reads_only_paths(const PartitionTable& table, const ScanFilter& filter);

/// Of a field that is not stored. A name that does not fit is an error.
Value value_in_path(const PartitionTable& table, std::size_t field, const FileInFolder& file);

}  // namespace galley
