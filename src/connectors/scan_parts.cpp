#include "connectors/scan_parts.h"

#include <algorithm>
#include <cmath>

namespace galley {
namespace {

/// Opening counts as so many bytes, which also keeps the list of a part's files short.
constexpr std::uint64_t least_work = 64 << 10;

std::uint64_t work_of(const SplitRun& run) { return run.bytes == 0 ? 0 : std::max(run.bytes, least_work); }

/// The number of the first split of each part.
std::vector<std::uint64_t> find_cuts(std::span<const SplitRun> runs, const PartSizes& sizes) {
  std::uint64_t bytes = 0;
  for (const SplitRun& run : runs) bytes += work_of(run);
  const std::size_t parts = sizes.parts_for(bytes);
  const auto total = static_cast<double>(bytes);
  const auto aim_of = [&](std::size_t part) { return total * static_cast<double>(part) / static_cast<double>(parts); };

  std::vector<std::uint64_t> cuts{0};
  std::uint64_t first_split = 0;
  double before_run = 0;
  double before_cut = 0;
  for (std::size_t part = 1; const SplitRun& run : runs) {
    const auto work = static_cast<double>(work_of(run));
    const std::uint64_t splits_in_piece = run.bytes <= sizes.least_bytes ? run.splits : 1;
    for (; part < parts && aim_of(part) < before_run + work; ++part) {
      const std::uint64_t pieces = run.splits / splits_in_piece;
      const double taken = std::round((aim_of(part) - before_run) / work * static_cast<double>(pieces));
      const double at = before_run + work * (taken / static_cast<double>(pieces));
      if (at <= before_cut || at >= total) continue;
      cuts.push_back(first_split + static_cast<std::uint64_t>(taken) * splits_in_piece);
      before_cut = at;
    }
    first_split += run.splits;
    before_run += work;
  }
  return cuts;
}

}  // namespace

std::vector<PartOfRuns> cut_into_parts(std::span<const SplitRun> runs, const PartSizes& sizes) {
  std::vector<std::uint64_t> cuts = find_cuts(runs, sizes);
  cuts.push_back(UINT64_MAX);
  std::vector<PartOfRuns> parts;
  std::uint64_t split = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::uint64_t first = 0; first < runs[run].splits;) {
      if (split == cuts[parts.size()]) parts.push_back({split});
      const std::uint64_t count = std::min(runs[run].splits - first, cuts[parts.size()] - split);
      parts.back().shares.push_back({run, first, first + count});
      first += count;
      split += count;
    }
  }
  return parts;
}

}  // namespace galley
