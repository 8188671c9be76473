#include "exec/window_segment.h"

#include <ranges>

namespace galley {
namespace {

constexpr std::size_t usual_block_rows = 1 << 14;
/// Where all must spill, small partitions should too.
constexpr std::size_t small_block_rows = 1 << 7;

/// The bounds of a RANGE frame. They mostly ascend, so each search starts from the last result.
template <class Cell>
void find_values(const HeldRows& rows, const RowOrder::Key& key, const Batch& own, const WindowLayout& layout,
                 bool is_end, std::span<std::uint32_t> bounds) {
  const KeyCells<Cell> own_keys(own.columns[0]);
  const KeyCells<Cell> values(own.columns[1]);
  HeldRows::Reader reader(rows, {key.place});
  KeyCells<Cell> keys = own_keys;
  std::uint32_t keys_begin = layout.first;
  std::size_t keys_count = own.rows;
  std::uint32_t previous = 0;
  for (std::size_t row = 0; row < own.rows; ++row) {
    if (own_keys.is_null(row)) {
      bounds[row] = is_end ? layout.peers_end[row] : layout.peers_begin[row];
      continue;
    }
    const auto is_before = [&](std::uint32_t other) {
      if (other - keys_begin >= keys_count) {
        const std::size_t block = rows.block_of(other);
        const Vector& vector = reader.block(block).columns[0];
        keys = KeyCells<Cell>(vector);
        keys_begin = rows.start_of(block);
        keys_count = vector.size();
      }
      return compare_cells(key, keys, other - keys_begin, values, row) < int{is_end};
    };
    const std::uint32_t begin = layout.partition_begin[row];
    const std::uint32_t from = std::max(begin, previous);
    previous = from > begin && !is_before(from - 1) ? bisect(begin, from - 1, is_before)
                                                    : gallop(from, layout.partition_end[row], is_before);
    bounds[row] = previous;
  }
}

}  // namespace

WindowSegment::WindowSegment(const Job& job, const RowOrder& partition, const RowOrder& order)
    : partition_(partition),
      order_(order),
      block_rows_(job.budget().spill_limit() == 0 ? small_block_rows : usual_block_rows),
      rows_(job.budget(), "a partition of a window") {}

void WindowSegment::append(const Batch& rows) {
  // A few rows must not hold on to all the texts of their batch.
  pending_.push_back(rows.rows < default_batch_rows ? with_own_texts(rows) : rows);
  pending_rows_ += rows.rows;
  pending_meter_.admit(rows, rows.rows);
  if (pending_rows_ < block_rows_) {
    if (pending_meter_.is_full()) rows_.append(rows_.shelf().put(with_marks(take_pending())));
    return;
  }
  const Batch all = take_pending();
  std::size_t done = 0;
  for (; done + block_rows_ <= all.rows; done += block_rows_) {
    rows_.append(rows_.shelf().put(with_marks(all.slice(done, block_rows_))));
  }
  if (done < all.rows) append(with_own_texts(all.slice(done, all.rows - done)));
}

void WindowSegment::finish(const Batch& rows) {
  if (rows.rows > 0) pending_.push_back(rows);
  const Batch all = pending_.empty() ? Batch() : take_pending();
  for (std::size_t done = 0, count = 0; done < all.rows; done += count) {
    count = all.rows - done < 2 * block_rows_ ? all.rows - done : block_rows_;
    rows_.append({count, with_marks(all.slice(done, count))});
  }
  std::uint32_t next_partition = rows_.rows();
  std::uint32_t next_peers = rows_.rows();
  for (Surroundings& block : surroundings_ | std::views::reverse) {
    block.next_partition = next_partition = std::min(next_partition, block.next_partition);
    block.next_peers = next_peers = std::min(next_peers, block.next_peers);
  }
}

Batch WindowSegment::take_pending() {
  pending_rows_ = 0;
  pending_meter_.clear();
  return concatenate(std::exchange(pending_, {}));
}

Batch WindowSegment::with_marks(Batch block) {
  std::vector<std::uint8_t> marks(block.rows);
  const auto add_marks = [&](const RowOrder& keys) {
    marks[0] |= last_row_.rows == 0 || keys.compare(last_row_, 0, block, 0) != 0;
    keys.mark_changes(block, marks);
    VectorWriter<bool> column(block.rows);
    std::memcpy(column.cells(), marks.data(), marks.size());
    block.columns.push_back(column.finish());
    return std::span(block.columns.back().cells<bool>(), block.rows);
  };
  columns_ = block.columns.size();
  const std::span starts_partition = add_marks(partition_);
  const std::span starts_peers = add_marks(order_);
  last_row_ = copy_of_row(block, block.rows - 1);

  const auto first_of = [&](std::span<const bool> starts) {
    const auto found = std::ranges::find(starts, true);
    return found == starts.end() ? no_row : rows_.rows() + static_cast<std::uint32_t>(found - starts.begin());
  };
  const auto last_of = [&](std::span<const bool> starts, std::uint32_t otherwise) {
    const auto found = std::ranges::find_last(starts, true).begin();
    return found == starts.end() ? otherwise : rows_.rows() + static_cast<std::uint32_t>(found - starts.begin());
  };
  Surroundings& own = surroundings_.back();
  own.next_partition = first_of(starts_partition);
  own.next_peers = first_of(starts_peers);
  Surroundings next{last_of(starts_partition, own.partition_begin), last_of(starts_peers, own.peers_begin)};
  const bool goes_on = own.next_partition == no_row;
  const std::span last_partition = starts_peers.subspan(goes_on ? 0 : next.partition_begin - rows_.rows());
  next.peer_group =
      (goes_on ? own.peer_group : 0) + static_cast<std::uint32_t>(std::ranges::count(last_partition, true));
  surroundings_.push_back(next);
  return block;
}

WindowLayout WindowSegment::layout_of(std::size_t block) const {
  HeldRows::Reader reader(rows_, {columns_, columns_ + 1});
  const Batch& marks = reader.block(block);
  const bool* const starts_partition = marks.columns[0].cells<bool>();
  const bool* const starts_peers = marks.columns[1].cells<bool>();
  const std::uint32_t first = rows_.start_of(block);
  const auto count = static_cast<std::uint32_t>(marks.rows);

  // These loops have no branches, as they would be guessed wrongly.
  const auto begins = [&](const bool* starts, std::uint32_t begin) {
    std::vector<std::uint32_t> rows(count);
    for (std::uint32_t row = 0; row < count; ++row) rows[row] = begin = std::max(begin, starts[row] * (first + row));
    return rows;
  };
  const auto ends = [&](const bool* starts, std::uint32_t end) {
    std::vector<std::uint32_t> rows(count);
    for (std::uint32_t row = count; row-- > 0;) {
      rows[row] = end;
      end = std::min(end, (first + row) | (starts[row] - 1U));
    }
    return rows;
  };
  const Surroundings& before = surroundings_[block];
  const Surroundings& after = surroundings_[block + 1];
  std::vector<std::uint32_t> groups(count);
  for (std::uint32_t row = 0, group = before.peer_group; row < count; ++row) {
    groups[row] = group = (group & (starts_partition[row] - 1U)) + starts_peers[row];
  }
  return {first,
          begins(starts_partition, before.partition_begin),
          ends(starts_partition, after.next_partition),
          begins(starts_peers, before.peers_begin),
          ends(starts_peers, after.next_peers),
          std::move(groups)};
}

std::vector<std::uint32_t> WindowSegment::find_bounds(std::size_t block, const WindowLayout& layout,
                                                      const op::Window::Bound& bound, bool is_end,
                                                      const std::vector<Column>& columns) const {
  using enum op::Window::Bound::Form;
  if (bound.form == unbounded) return is_end ? layout.partition_end : layout.partition_begin;
  if (bound.form == peers) return is_end ? layout.peers_end : layout.peers_begin;
  std::vector<std::uint32_t> bounds(layout.peer_group.size());
  if (bound.form == value) {
    require(order_.keys.size() == 1, "a RANGE frame needs one order key");
    HeldRows::Reader reader(rows_, {order_.keys[0].place, place_of(bound.value, columns)});
    const Batch& own = reader.block(block);
    require(own.columns[0].kind() == own.columns[1].kind(), "the bound of a RANGE frame is not of its key's kind");
    visit_sql_kind(own.columns[0].kind(),
                   [&]<class Cell>() { find_values<Cell>(rows_, order_.keys[0], own, layout, is_end, bounds); });
    return bounds;
  }
  std::int64_t next = layout.first + std::clamp<std::int64_t>(bound.offset, -std::int64_t{no_row}, no_row) + is_end;
  for (std::size_t row = 0; row < bounds.size(); ++row, ++next) {
    bounds[row] = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(next, layout.partition_begin[row], layout.partition_end[row]));
  }
  return bounds;
}

}  // namespace galley
