#include "exec/window_aggregate.h"

#include <bit>

#include "exec/group_table.h"
#include "exec/row_order.h"
#include "exec/state_ranges.h"
#include "exec/step.h"
#include "spi/spilling_accumulator.h"

namespace galley {
namespace {

constexpr std::string_view purpose = "an aggregate over a window";

/// For the states of all the frames that are computed at once.
constexpr std::size_t most_state_bytes = 8 << 20;

/// Each bound of the frames once, ascending.
std::vector<std::uint32_t> cuts_of(std::span<const RowRange> frames) {
  std::vector<std::uint32_t> begins(frames.size());
  std::vector<std::uint32_t> ends(frames.size());
  std::ranges::transform(frames, begins.begin(), &RowRange::begin);
  std::ranges::transform(frames, ends.begin(), &RowRange::end);
  for (std::vector<std::uint32_t>* const bounds : {&begins, &ends}) {
    if (!std::ranges::is_sorted(*bounds)) std::ranges::sort(*bounds);
    bounds->erase(std::ranges::unique(*bounds).begin(), bounds->end());
  }
  std::vector<std::uint32_t> cuts(begins.size() + ends.size());
  cuts.erase(std::ranges::set_union(begins, ends, cuts.begin()).out, cuts.end());
  return cuts;
}

/// The frames as ranges of the stretches between the cuts.
std::vector<RowRange> stretches_of(std::span<const RowRange> frames, Rows cuts) {
  const auto find = [cuts](std::uint32_t bound, std::uint32_t near) {
    return gallop(cuts[near] <= bound ? near : 0, static_cast<std::uint32_t>(cuts.size()),
                  [&](std::uint32_t cut) { return cuts[cut] < bound; });
  };
  std::vector<RowRange> ranges(frames.size());
  RowRange last;
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    ranges[frame] = last = {find(frames[frame].begin, last.begin), find(frames[frame].end, last.end)};
  }
  return ranges;
}

}  // namespace

WindowAggregate::WindowAggregate(const Job& job, const HeldRows& rows, const op::Window::Call& call,
                                 const std::vector<Column>& columns)
    : job_(job),
      rows_(rows),
      function_(*std::get<AggregatePtr>(call.function)),
      places_(RowOrder::ascending(call.arguments, columns).places()),
      has_filter_(call.filter.has_value()),
      can_spill_(call.begin.form == op::Window::Bound::Form::unbounded && call.end.form == call.begin.form &&
                 dynamic_cast<SpillsValues*>(function_.make_accumulator().get()) != nullptr) {
  if (call.filter) places_.push_back(place_of(*call.filter, columns));
}

Vector WindowAggregate::compute(Rows begins, Rows ends) {
  std::vector<RowRange> frames(begins.size());
  std::vector<std::uint32_t> frame_of(begins.size());
  std::uint32_t last = 0;
  for (std::size_t row = 0; row < begins.size(); ++row) {
    last += row > 0 && ((begins[row] ^ begins[row - 1]) | (ends[row] ^ ends[row - 1])) != 0;
    frames[last] = {begins[row], ends[row]};
    frame_of[row] = last;
  }
  frames.resize(last + 1);
  // Only the first partition of a segment can be larger than a chunk.
  const Vector results =
      last == 0 ? compute_alone(frames[0])
      : can_spill_ && frames[0].begin == 0
          ? concatenate(std::array{compute_alone(frames[0]), compute_different(std::span(frames).subspan(1))})
          : compute_different(frames);
  return frames.size() == begins.size() ? results : take(results, frame_of);
}

// It is likely to be that of many blocks, and finishing it can be dear.
Vector WindowAggregate::compute_alone(RowRange frame) {
  const std::scoped_lock lock(shared_mutex_);
  if (!shared_ || shared_->first != frame) {
    shared_.emplace(frame, can_spill_ ? compute_spilling(frame) : compute_different({&frame, 1}));
  }
  return shared_->second;
}

Vector WindowAggregate::compute_spilling(RowRange frame) const {
  const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
  Reservation memory(job_.budget());
  HeldRows::Reader reader(rows_, places_);
  for (std::uint32_t row = frame.begin; row < frame.end;) {
    job_.check();
    const std::size_t block = rows_.block_of(row);
    const std::uint32_t count = std::min(frame.end, rows_.start_of(block + 1)) - row;
    add_rows(*accumulator, reader.block(block).slice(row - rows_.start_of(block), count), std::vector(count, 0U), 1);
    row += count;
    memory.shrink(memory.bytes());
    reserve_or_spill(job_, *accumulator, memory, purpose);
  }
  return accumulator->finish();
}

Vector WindowAggregate::compute_different(std::span<const RowRange> frames) {
  const std::vector<std::uint32_t> cuts = cuts_of(frames);
  const std::vector<RowRange> ranges = stretches_of(frames, cuts);
  const Vector states = states_between(cuts);
  if (function_.state >= Kind::string && !overlap_little(ranges)) {
    const std::size_t piece = std::max(1UZ, most_state_bytes / bytes_of_widest(states, ranges));
    if (2 * piece <= frames.size()) return compute_in_pieces(frames, piece);
  }
  return finish_ranges(function_, states, ranges);
}

/// For states that grow with their rows, as that of a median does.
Vector WindowAggregate::compute_in_pieces(std::span<const RowRange> frames, std::size_t piece) {
  Reservation memory(job_.budget());
  std::vector<Vector> results;
  for (std::size_t done = 0; done < frames.size(); done += piece) {
    job_.check();
    results.push_back(compute_different(frames.subspan(done, std::min(piece, frames.size() - done))));
    memory.grow(bytes_of(results.back()), purpose);
  }
  return concatenate(results);
}

std::size_t WindowAggregate::bytes_of_widest(const Vector& states, std::span<const RowRange> ranges) const {
  const auto [begin, end] = std::ranges::max(ranges, {}, [](RowRange range) { return range.end - range.begin; });
  const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
  accumulator->merge(std::vector(end - begin, 0U), 1, states.slice(begin, end - begin));
  return bytes_of(accumulator->state());
}

Vector WindowAggregate::states_between(Rows cuts) {
  const std::size_t count = cuts.size() - 1;
  if (count == 0) return Vector::repeating(function_.state, {}, 0);
  const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
  Reservation memory(job_.budget());
  HeldRows::Reader reader(rows_, places_);
  std::uint32_t stretch = 0;
  for (std::uint32_t row = cuts.front(); row < cuts.back();) {
    job_.check();
    stretch += cuts[stretch + 1] == row;
    const std::size_t block = rows_.block_of(row);
    const std::size_t whole_blocks = row == rows_.start_of(block) ? rows_.block_of(cuts[stretch + 1]) - block : 0;
    if (whole_blocks > 0) {
      const std::size_t blocks = std::size_t{1} << std::countr_zero(block | std::bit_floor(whole_blocks));
      accumulator->merge({&stretch, 1}, count, state_of_blocks(block, blocks));
      row = rows_.start_of(block + blocks);
    } else {
      std::vector<std::uint32_t> groups(std::min(cuts.back(), rows_.start_of(block + 1)) - row);
      const Batch rows = reader.block(block).slice(row - rows_.start_of(block), groups.size());
      for (std::uint32_t& group : groups) group = stretch += cuts[stretch + 1] == row++;
      add_rows(*accumulator, rows, std::move(groups), count);
    }
    const std::size_t bytes = accumulator->bytes();
    if (bytes > memory.bytes()) memory.grow(bytes - memory.bytes(), purpose);
  }
  return accumulator->state();
}

void WindowAggregate::add_rows(Accumulator& accumulator, const Batch& rows, std::vector<std::uint32_t> groups,
                               std::size_t count) const {
  if (!has_filter_) return accumulator.add(groups, count, rows.columns);
  const std::vector<std::uint32_t> kept = true_rows(rows.columns.back());
  for (std::size_t place = 0; place < kept.size(); ++place) groups[place] = groups[kept[place]];
  Batch arguments = rows;
  arguments.columns.pop_back();
  accumulator.add(Rows(groups).first(kept.size()), count, take(arguments, kept).columns);
}

Vector WindowAggregate::state_of_blocks(std::size_t first, std::size_t count) {
  job_.check();
  std::unique_lock lock(states_mutex_);
  if (const auto found = block_states_.find({first, count}); found != block_states_.end()) return found->second;
  lock.unlock();
  const std::size_t rows = rows_.start_of(first + count) - rows_.start_of(first);
  const std::unique_ptr<Accumulator> accumulator = function_.make_accumulator();
  Reservation memory(job_.budget());
  if (count == 1) {
    add_rows(*accumulator, HeldRows::Reader(rows_, places_).block(first), std::vector(rows, 0U), 1);
  } else {
    for (const std::size_t half : {first, first + count / 2})
      accumulator->merge(std::array{0U}, 1, state_of_blocks(half, count / 2));
  }
  memory.grow(accumulator->bytes(), purpose);
  Vector state = accumulator->state();
  // A state that is about as large as its rows is no quicker to merge than they are to add.
  if (bytes_of(state) <= rows) {
    lock.lock();
    block_states_.try_emplace({first, count}, detached(state));
  }
  return state;
}

}  // namespace galley
