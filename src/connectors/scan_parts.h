#pragma once

#include <span>
#include <vector>

#include "spi/source.h"

// Shares the splits of a scan out among the tasks of a cluster.
namespace galley {

using StartScan = std::unique_ptr<Scan>(const ScanRequest&);

/// Adjacent splits of about the same size.
struct SplitRun {
  std::uint64_t splits = 1;
  /// Of them all. 0 if they are no work.
  std::uint64_t bytes = 0;
};

struct PartOfRuns {
  /// Some splits of one run, counted from its start.
  struct Share {
    std::size_t run = 0;
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };

  std::uint64_t first_split = 0;
  std::vector<Share> shares;
};

/// Parts with about the same work. One has none only if it is the only one. A run of up to `least_bytes` stays whole.
std::vector<PartOfRuns> cut_into_parts(std::span<const SplitRun> runs, const PartSizes& sizes);

/// Reads a split that is ruled out.
class NoRows final : public BatchReader {
 public:
  std::optional<Batch> next() override { return std::nullopt; }
};

}  // namespace galley
