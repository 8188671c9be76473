#pragma once

#include <functional>
#include <vector>

#include "data/vector.h"

namespace galley {

/// Some adjacent rows of a window operator, for a function to compute. They may be of many partitions, or part of one
/// that is larger than memory, so rows are known by number and arguments are fetched. A range leaves out its end.
class WindowRows {
 public:
  virtual ~WindowRows() = default;

  /// An argument's values at any rows of the partitions, and NULL for `no_row`.
  virtual Vector values(std::size_t argument, Rows rows) = 0;
  /// For each row or end of a range, how many values before it are not NULL. They count from any fixed row.
  virtual std::vector<std::uint32_t> count_values(std::size_t argument, Rows rows) = 0;
  /// The reverse: for each count the row whose value has so many before it. `no_row` stays.
  virtual std::vector<std::uint32_t> find_values(std::size_t argument, Rows counts) = 0;

  /// For a function that needs a partition whole: the results for the one that begins at this row. Only the first call
  /// computes them.
  virtual Vector once(std::uint32_t begin, const std::function<Vector()>& compute) = 0;

  /// The first of the rows to compute, and their number. Each of the lists below has that many entries.
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  Rows partition_begin, partition_end;
  /// The rows of the partition that ORDER BY cannot tell from this one.
  Rows peers_begin, peers_end;
  /// How many groups of peers the partition has up to this row's.
  Rows peer_group;
  /// Only for a function that `uses_frame`. The end is never before the beginning.
  Rows frame_begin, frame_end;
};

}  // namespace galley
