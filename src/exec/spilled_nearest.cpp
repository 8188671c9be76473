#include "exec/spilled_nearest.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace galley {
namespace {

std::span<const std::int64_t> positions_in(const Batch& pairs) {
  return {pairs.columns.back().cells<std::int64_t>(), pairs.rows};
}

/// Of pairs among which each probe row has all its own. Those of earlier blocks come first, and so win a tie.
Batch ranked(const JoinShape& shape, Batch pairs) {
  const Vector metres = pairs.columns[shape.output.size()];
  pairs.columns.erase(pairs.columns.end() - 2);
  const std::span positions = positions_in(pairs);
  std::vector<std::uint32_t> order(pairs.rows);
  std::ranges::iota(order, 0U);
  std::ranges::stable_sort(order, {},
                           [&](std::uint32_t row) { return std::pair(positions[row], metres.cells<double>()[row]); });

  std::vector<std::uint32_t> kept;
  VectorWriter<std::int32_t> ranks(pairs.rows);
  for (std::uint32_t at = 0, rank = 0; at < pairs.rows; ++at) {
    rank = at > 0 && positions[at] == positions[at - 1] ? rank + 1 : 1;
    if (rank > shape.join.nearest->count) continue;
    ranks[kept.size()] = static_cast<std::int32_t>(rank);
    kept.push_back(order[at]);
  }
  Batch result = take(pairs, kept);
  const Vector rank_column = ranks.finish(kept.size());
  for (auto&& [source, column] : std::views::zip(shape.output, result.columns)) {
    if (source.from == JoinShape::Source::From::rank) column = rank_column;
  }
  return result;
}

}  // namespace

SpillRun nearest_of_blocks(const Job& job, const JoinShape& shape, const SpillRun& pairs) {
  SpillRun nearest = std::move(SpillRun::several(job, 1).front());
  // The pairs of the last probe row so far, which may go on in the next piece.
  std::vector<Batch> open;
  for (std::size_t piece = 0; piece < pairs.pieces(); ++piece) {
    job.check();
    const Batch rows = pairs.read(piece);
    const std::span positions = positions_in(rows);
    const auto complete =
        static_cast<std::size_t>(std::ranges::lower_bound(positions, positions.back()) - positions.begin());
    if (complete > 0) open.push_back(rows.slice(0, complete));
    if (!open.empty() && positions_in(open.back()).back() != positions.back())
      nearest.append(ranked(shape, concatenate(std::exchange(open, {}))));
    open.push_back(rows.slice(complete, rows.rows - complete));
  }
  if (!open.empty()) nearest.append(ranked(shape, concatenate(open)));
  nearest.flush();
  return nearest;
}

}  // namespace galley
