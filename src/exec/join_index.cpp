#include "exec/join_index.h"

#include <algorithm>
#include <numeric>

#include "exec/join_shape.h"

namespace galley {
namespace {

/// Fewer rows are not worth sharing out among threads.
constexpr std::size_t stretch_rows = 1 << 15;
/// So many keys are encoded at once, in the cache.
constexpr std::size_t step_rows = 1 << 11;

/// Not every x86-64 has an instruction for it, and `std::popcount` would call a function.
constexpr std::uint32_t count_ones(std::uint32_t bits) {
  bits -= bits >> 1 & 0x5555'5555;
  bits = (bits & 0x3333'3333) + (bits >> 2 & 0x3333'3333);
  return ((bits + (bits >> 4)) & 0x0F0F'0F0F) * 0x0101'0101 >> 24;
}

bool matches_null(const op::Join::Key& key) { return key.nulls == op::Join::Key::Nulls::match; }

/// Whether a bitmap would take no more memory than a hash table.
bool is_dense(const op::Join& join, std::size_t rows, const KeyRange& range) {
  return join.keys.size() == 1 && range.has_bounds() && !(range.has_null && matches_null(join.keys[0])) &&
         range.span() < std::min<std::uint64_t>(160 * rows, 1U << 31);
}

/// Those without a NULL that matches nothing.
std::vector<std::uint32_t> rows_that_can_match(const op::Join& join, const Batch& keys) {
  std::vector<std::uint32_t> rows(keys.rows);
  std::ranges::iota(rows, 0U);
  for (std::size_t key = 0; key < join.keys.size(); ++key) {
    if (matches_null(join.keys[key]) || !has_null(keys.columns[key])) continue;
    std::erase_if(rows, [&](std::uint32_t row) { return keys.columns[key].is_null(row); });
  }
  return rows;
}

template <class Cell>
KeyRange bounds_of(const Vector& column) {
  KeyRange range;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.validity() && !column.validity()[row]) continue;
    range.least = std::min<std::int64_t>(range.least, column.cells<Cell>()[row]);
    range.greatest = std::max<std::int64_t>(range.greatest, column.cells<Cell>()[row]);
  }
  return range;
}

}  // namespace

void KeyRange::add(const Vector& column) {
  if (column.kind() == Kind::int32) add(bounds_of<std::int32_t>(column));
  if (column.kind() == Kind::int64) add(bounds_of<std::int64_t>(column));
  has_null |= galley::has_null(column);
}

void KeyRange::add(const KeyRange& other) {
  *this = {std::min(least, other.least), std::max(greatest, other.greatest), has_null || other.has_null};
}

std::size_t JoinIndex::bytes_for(const op::Join& join, std::size_t rows, const KeyRange& first_key) {
  const std::size_t lists = 4 * sizeof(std::uint32_t) * rows;
  if (join.keys.empty()) return lists;
  if (is_dense(join, rows, first_key)) return lists + first_key.span() / 32 * sizeof(Block);
  // A table has up to four slots for each key, and room for twice the keys.
  return lists + rows * (32 + 2 * sizeof(Keys::Word) * join.keys.size());
}

JoinIndex::JoinIndex(Job* job, const op::Join& join, const Batch& keys) : job_(job) {
  std::vector<std::uint32_t> rows = rows_that_can_match(join, keys);
  if (join.keys.size() == 1) range_.add(keys.columns[0]);
  std::vector<Part> parts;
  if (join.keys.empty() || rows.empty()) {
    const std::size_t count = rows.size();
    parts.push_back({std::move(rows), std::vector<std::uint32_t>(count), std::min(count, 1UZ)});
  } else if (!is_dense(join, keys.rows, range_)) {
    parts = hash_keys(keys, std::move(rows));
  } else if (const Vector& key = keys.columns[0]; key.kind() == Kind::int32) {
    parts.push_back(rank_keys(key.cells<std::int32_t>(), std::move(rows)));
  } else {
    parts.push_back(rank_keys(key.cells<std::int64_t>(), std::move(rows)));
  }
  list_rows(std::move(parts));
}

template <class Cell>
JoinIndex::Part JoinIndex::rank_keys(const Cell* cells, std::vector<std::uint32_t> rows) {
  // The integer after the greatest stands for all that are out of range.
  blocks_.resize((range_.span() + 1) / 32 + 1);
  std::vector<std::uint32_t> numbers(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto offset = numbers[at] = static_cast<std::uint32_t>(cells[rows[at]] - range_.least);
    blocks_[offset / 32].present |= 1U << offset % 32;
  }
  std::uint32_t keys = 0;
  for (Block& block : blocks_) block.rank = std::exchange(keys, keys + count_ones(block.present));
  has_gaps_ = keys <= range_.span();
  turn_offsets_into_ranks(numbers);
  return {std::move(rows), std::move(numbers), keys};
}

void JoinIndex::turn_offsets_into_ranks(std::span<std::uint32_t> offsets) const {
  if (!has_gaps_) return;
  for (std::uint32_t& offset : offsets) {
    const Block block = blocks_[offset / 32];
    offset = block.rank + count_ones(block.present & ((1U << offset % 32) - 1));
  }
}

std::vector<JoinIndex::Part> JoinIndex::hash_keys(const Batch& keys, std::vector<std::uint32_t> rows) {
  const auto keys_at = [&](Rows all, std::size_t first, std::size_t most) {
    return Keys::of(take(keys, all.subspan(first, std::min(most, all.size() - first))).columns);
  };
  std::vector<std::optional<ShardedRows>> stretches;
  if (rows.size() > stretch_rows) stretches.resize((rows.size() + stretch_rows - 1) / stretch_rows);
  for_each(stretches.size(),
           [&](std::size_t index) { stretches[index].emplace(keys_at(rows, index * stretch_rows, stretch_rows)); });

  std::vector<Part> parts(stretches.empty() ? 1 : shard_count);
  shards_.resize(parts.size());
  for_each(parts.size(), [&](std::size_t shard) {
    Part& part = parts[shard];
    if (stretches.empty()) part.rows = rows;
    for (std::size_t index = 0; index < stretches.size(); ++index) {
      for (const std::uint32_t at : (*stretches[index])[shard]) part.rows.push_back(rows[index * stretch_rows + at]);
    }
    part.numbers.reserve(part.rows.size());
    KeyTable& table = shards_[shard];
    for (std::size_t done = 0; done < part.rows.size(); done += step_rows) {
      std::vector<std::uint32_t> first_rows;
      part.numbers.append_range(table.number(keys_at(part.rows, done, step_rows), first_rows));
      // If the first keys nearly all differ, so will the rest.
      if (done == 0 && table.size() > step_rows / 8 * 7) table.reserve(part.rows.size());
    }
    table.make_slots();
    part.keys = table.size();
  });
  return parts;
}

void JoinIndex::list_rows(std::vector<Part> parts) {
  std::vector<std::uint32_t> first_rows;
  std::uint32_t keys = 0;
  std::uint32_t rows = 0;
  for (const Part& part : parts) {
    bases_.push_back(std::exchange(keys, keys + part.keys));
    first_rows.push_back(std::exchange(rows, rows + part.rows.size()));
  }
  rows_.resize(rows);
  if (keys < rows) starts_.resize(keys + 1);
  for_each(parts.size(), [&](std::size_t index) {
    const Part part = std::move(parts[index]);
    if (is_unique()) {
      for (std::size_t at = 0; at < part.rows.size(); ++at) rows_[bases_[index] + part.numbers[at]] = part.rows[at];
      return;
    }
    // Each of these is a count, then a start, and in the end the start of the next key.
    const std::span ends = std::span(starts_).subspan(bases_[index] + 1, part.keys);
    for (const std::uint32_t number : part.numbers) ++ends[number];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), first_rows[index]);
    for (std::size_t at = 0; at < part.rows.size(); ++at) rows_[ends[part.numbers[at]]++] = part.rows[at];
  });
}

void JoinIndex::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  if (job_ && count > 1) return job_->parallel_for(count, work);
  for (std::size_t index = 0; index < count; ++index) work(index);
}

template <class Cell>
std::size_t JoinIndex::find_ranked(const Vector& keys, std::uint32_t* rows, std::uint32_t* numbers) const {
  const Cell* const cells = keys.cells<Cell>();
  const bool* const valid = keys.validity();
  const Block* const blocks = blocks_.data();
  const auto least = static_cast<std::uint64_t>(range_.least);
  const std::uint64_t outside = range_.span() + 1;
  std::size_t count = 0;
  for (std::uint32_t row = 0, size = keys.size(); row < size; ++row) {
    const auto offset = static_cast<std::uint32_t>(std::min(static_cast<std::uint64_t>(cells[row]) - least, outside));
    rows[count] = row;
    numbers[count] = offset;
    count += blocks[offset / 32].present >> offset % 32 & (valid ? valid[row] : 1U);
  }
  turn_offsets_into_ranks({numbers, count});
  return count;
}

std::size_t JoinIndex::find(const Batch& keys, std::uint32_t* rows, std::uint32_t* numbers) const {
  if (rows_.empty()) return 0;
  if (!shards_.empty()) return KeyTable::find(shards_, bases_, Keys::of(keys.columns), rows, numbers);
  if (!blocks_.empty()) {
    const Vector& key = keys.columns[0];
    return key.kind() == Kind::int32 ? find_ranked<std::int32_t>(key, rows, numbers)
                                     : find_ranked<std::int64_t>(key, rows, numbers);
  }
  std::iota(rows, rows + keys.rows, 0U);
  std::fill_n(numbers, keys.rows, 0U);
  return keys.rows;
}

}  // namespace galley
