#pragma once

#include <functional>
#include <ranges>

#include "connectors/parquet_table.h"
#include "connectors/scan_parts.h"

// Shares row groups out among the tasks of a cluster.
namespace galley {

template <class Item>
std::vector<Item> picked(const std::vector<Item>& all, const std::vector<std::size_t>& places) {
  return {std::from_range, places | std::views::transform([&](std::size_t place) { return all[place]; })};
}

struct TaskGroups {
  /// Places among the files of the whole scan.
  std::vector<std::size_t> files;
  /// Their `file` is a place in `files`.
  std::vector<GroupOfFile> groups;
  /// For each group, which of the task's splits it is. The other splits are ruled out.
  std::vector<std::size_t> splits;
  std::size_t all_splits = 0;
};

/// There is a run for each group. One without bytes is ruled out, and is not sent.
DividedFiles divide_groups(const InputFiles& files, std::span<const GroupOfFile> groups, std::span<const SplitRun> runs,
                           const PartSizes& sizes,
                           const std::function<Portable<StartScan>(const TaskGroups&)>& start_of);

/// `scan_parquet` for a cluster. A task reads the footers of its own files again, but not of those that are ruled out.
/// Nothing if a field cannot be read, which a scan reports.
std::optional<DividedFiles> divide_parquet(const ParquetTable& table, const ScanRequest& request,
                                           const PartSizes& sizes);

}  // namespace galley
