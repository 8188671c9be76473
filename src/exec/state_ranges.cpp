// Ranges that follow each other and have a place in common are split there. Running states from that place forwards
// and backwards then give each range in two parts.
#include "exec/state_ranges.h"

#include <algorithm>
#include <numeric>

namespace galley {
namespace {

constexpr std::uint32_t tile_length = 64;

/// Some states for some groups.
struct Contributions {
  void add(std::size_t group, std::uint32_t state) {
    groups.push_back(static_cast<std::uint32_t>(group));
    states.push_back(state);
  }

  void merge_into(Accumulator& accumulator, std::size_t count, const Vector& all_states) const {
    accumulator.merge(groups, count, take(all_states, states));
  }

  std::vector<std::uint32_t> groups;
  std::vector<std::uint32_t> states;
};

/// Adjacent states, from `start` on in the direction of the scan.
struct Lane {
  std::uint32_t start = 0;
  std::uint32_t length = 0;
};

/// For each place in each lane, the merged state of the lane up to there. Lanes are cut into tiles that all advance
/// together, a group for each. What comes before a tile is found by the same scan over the tiles' totals.
class RunningStates {
 public:
  RunningStates(const AggregateFunction& function, const Vector& states, std::span<const Lane> lanes, bool backwards)
      : function_(function), input_(states), backwards_(backwards), states_(states.slice(0, 0)) {
    for (const auto [start, length] : lanes) {
      first_tiles_.push_back(static_cast<std::uint32_t>(tiles_.size()));
      for (std::uint32_t done = 0; done < length; done += tile_length) {
        tiles_.push_back({moved(start, done), std::min(tile_length, length - done)});
      }
    }
    first_tiles_.push_back(static_cast<std::uint32_t>(tiles_.size()));
    if (!tiles_.empty()) scan();
  }

  const Vector& states() const { return states_; }

  /// Where the state of a lane's first `count` is, which is not 0.
  std::uint32_t place_of(std::size_t lane, std::uint32_t count) const {
    return step_starts_[(count - 1) % tile_length] + groups_[first_tiles_[lane] + (count - 1) / tile_length];
  }

 private:
  std::uint32_t moved(std::uint32_t place, std::uint32_t by) const { return backwards_ ? place - by : place + by; }

  void scan() {
    // The longest first, so that the tiles that are not done yet are always the first groups.
    std::vector<std::uint32_t> by_length(tiles_.size());
    std::ranges::iota(by_length, 0U);
    const std::vector<std::uint32_t> numbers = by_length;
    std::ranges::stable_sort(by_length, std::greater(), [&](std::uint32_t tile) { return tiles_[tile].length; });
    groups_.resize(tiles_.size());
    for (const std::uint32_t group : numbers) groups_[by_length[group]] = group;

    std::vector<std::uint32_t> carrying;
    Vector carried = before_tiles(carrying);
    std::vector<Vector> steps;
    std::vector<std::uint32_t> next(tiles_.size());
    for (std::uint32_t step = 0, done = 0; step < tiles_[by_length.front()].length; ++step) {
      while (tiles_[by_length[next.size() - 1]].length <= step) next.pop_back();
      for (std::size_t group = 0; group < next.size(); ++group)
        next[group] = moved(tiles_[by_length[group]].start, step);
      const Rows groups = Rows(numbers).first(next.size());
      if (step > 0) carried = steps.back().slice(0, groups.size());
      const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
      if (backwards_) accumulator->merge(groups, groups.size(), take(input_, next));
      accumulator->merge(step == 0 ? carrying : groups, groups.size(), carried);
      if (!backwards_) accumulator->merge(groups, groups.size(), take(input_, next));
      steps.push_back(accumulator->state());
      step_starts_.push_back(done);
      done += groups.size();
    }
    states_ = concatenate(steps);
  }

  /// The state of its lane before each tile that is not the lane's first. Their groups are added to `groups`.
  Vector before_tiles(std::vector<std::uint32_t>& groups) const {
    Contributions to_totals;
    std::vector<Lane> lanes(first_tiles_.size() - 1);
    std::uint32_t totals = 0;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      const std::uint32_t count = std::max(first_tiles_[lane + 1] - first_tiles_[lane], 1U) - 1;
      lanes[lane] = {backwards_ ? totals + count - 1 : totals, count};
      totals += count;
      for (std::uint32_t tile = 0; tile < count; ++tile) {
        const std::uint32_t lowest = tiles_[first_tiles_[lane] + tile].start - (backwards_ ? tile_length - 1 : 0);
        for (std::uint32_t at = 0; at < tile_length; ++at) to_totals.add(moved(lanes[lane].start, tile), lowest + at);
      }
    }
    if (totals == 0) return input_.slice(0, 0);
    const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
    to_totals.merge_into(*accumulator, totals, input_);
    const RunningStates running(function_, accumulator->state(), lanes, backwards_);
    std::vector<std::uint32_t> places;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      for (std::uint32_t tile = 1; tile <= lanes[lane].length; ++tile) {
        groups.push_back(groups_[first_tiles_[lane] + tile]);
        places.push_back(running.place_of(lane, tile));
      }
    }
    return take(running.states(), places);
  }

  const AggregateFunction& function_;
  const Vector input_;
  const bool backwards_;
  std::vector<Lane> tiles_;
  std::vector<std::uint32_t> first_tiles_;
  /// For each tile.
  std::vector<std::uint32_t> groups_;
  std::vector<std::uint32_t> step_starts_;
  Vector states_;
};

void merge_in_two_parts(const AggregateFunction& function, const Vector& states, std::span<const RowRange> ranges,
                        Accumulator& accumulator) {
  std::vector<Lane> backwards;
  std::vector<Lane> forwards;
  std::vector<std::uint32_t> lane_of(ranges.size());
  for (std::size_t next = 0; next < ranges.size();) {
    RowRange common = ranges[next];
    RowRange all = common;
    for (; next < ranges.size() && ranges[next].begin <= common.end && ranges[next].end >= common.begin; ++next) {
      common = {std::max(common.begin, ranges[next].begin), std::min(common.end, ranges[next].end)};
      all = {std::min(all.begin, ranges[next].begin), std::max(all.end, ranges[next].end)};
      lane_of[next] = static_cast<std::uint32_t>(forwards.size());
    }
    backwards.push_back({common.begin - 1, common.begin - all.begin});
    forwards.push_back({common.begin, all.end - common.begin});
  }
  for (const bool is_first_part : {true, false}) {
    const RunningStates running(function, states, is_first_part ? backwards : forwards, is_first_part);
    Contributions parts;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      const std::uint32_t split = forwards[lane_of[index]].start;
      const std::uint32_t count = is_first_part ? split - ranges[index].begin : ranges[index].end - split;
      if (count > 0) parts.add(index, running.place_of(lane_of[index], count));
    }
    parts.merge_into(accumulator, ranges.size(), running.states());
  }
}

}  // namespace

bool overlap_little(std::span<const RowRange> ranges) {
  std::size_t states = 0;
  for (const auto [begin, end] : ranges) states += end - begin;
  return states <= std::max(4096UZ, 6 * ranges.size());
}

Vector finish_ranges(const AggregateFunction& function, const Vector& states, std::span<const RowRange> ranges) {
  const std::unique_ptr<Accumulator> accumulator = function.make_accumulator();
  if (overlap_little(ranges)) {
    Contributions all;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      for (std::uint32_t state = ranges[index].begin; state < ranges[index].end; ++state) all.add(index, state);
    }
    all.merge_into(*accumulator, ranges.size(), states);
  } else {
    merge_in_two_parts(function, states, ranges, *accumulator);
  }
  return accumulator->finish();
}

}  // namespace galley
