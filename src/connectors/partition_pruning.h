#pragma once

#include "connectors/partition_table.h"

namespace galley {

/// What the path of a file says.
struct FilePlace {
  static FilePlace of(const PartitionTable& table, const FileInFolder& file);

  std::string path;
  std::string folder;
  /// For each of the table's keys.
  std::vector<std::optional<PartitionName>> names;
};

/// The ranges and filters of a request that read no stored field.
class PathTest {
 public:
  PathTest(const PartitionTable& table, const ScanRequest& request);

  /// Nothing if the field is not known at this folder, or its name does not fit.
  using ValueOf = std::function<std::optional<Value>(std::size_t field)>;

  bool may_pass(const ValueOf& value_of) const;
  /// It is an error if that depends on a name that does not fit.
  bool passes(const FilePlace& file) const;

 private:
  const PartitionTable& table_;
  const ScanRequest& request_;
  std::vector<std::pair<const ScanFilter*, std::unique_ptr<RowTest>>> tests_;
};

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

  bool takes(const InputFolder& folder);
  void warn_of_missing_keys(const InputFolders& folders) const;
  void warn_of_odd_names(const InputFolders& entered) const;

  const PartitionTable& table_;
  Console& console_;
  PathTest test_;
  std::vector<Count> counts_;
  std::vector<FileInFolder> files_;
};

bool reads_only_paths(const PartitionTable& table, const ScanFilter& filter);

/// Of a field that is not stored. A name that does not fit is an error.
Value value_in_path(const PartitionTable& table, std::size_t field, const FilePlace& file);

}  // namespace galley
