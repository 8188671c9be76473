#include "exec/held_rows.h"

#include <algorithm>
#include <map>

#include "exec/step.h"

namespace galley {

Batch with_own_texts(Batch batch) {
  for (Vector& column : batch.columns) {
    if (column.kind() >= Kind::string) column = detached(column);
  }
  return batch;
}

SpillFile::Entry without_origins(SpillFile::Entry entry) {
  entry.offsets.resize(entry.offsets.size() - std::exchange(entry.origins, 0));
  return entry;
}

Shelf::Item Shelf::put(const Batch& batch) {
  if (const std::size_t bytes = bytes_of(batch); memory_.try_grow(bytes)) return {batch.rows, detached(batch), bytes};
  has_spilled_ = true;
  return {batch.rows, file_.write(batch)};
}

Batch Shelf::get(const Item& item, const std::vector<std::size_t>& places, bool with_origins) const {
  if (const auto* const entry = std::get_if<SpillFile::Entry>(&item.content)) {
    return file_.read(with_origins ? *entry : without_origins(*entry), places);
  }
  Batch batch = pick(std::get<Batch>(item.content), places);
  if (!with_origins) batch.origins.clear();
  return batch;
}

Batch Shelf::remove(Item item) {
  memory_.shrink(item.reserved);
  return item.is_spilled() ? file_.read(std::get<SpillFile::Entry>(item.content))
                           : std::get<Batch>(std::move(item.content));
}

void Shelf::report(const Job& job, const Node& node) const {
  if (has_spilled_) job.note(node, "spilled");
}

void HeldRows::append(Shelf::Item block) {
  if (rows() + block.rows >= most_rows) throw Error(Code::limit, "{} has more than {} rows", purpose_, most_rows - 1);
  starts_.push_back(rows() + static_cast<std::uint32_t>(block.rows));
  blocks_.push_back(std::move(block));
}

std::vector<Batch> HeldRows::append_all(Job& job, const Node& plan, const std::function<Batch(const Batch&)>& look_at) {
  std::mutex mutex;
  std::multimap<std::size_t, std::pair<Shelf::Item, Batch>> by_morsel;
  run_in_chunks(job, plan, [&](std::size_t morsel, const Batch& chunk, bool /*last*/) {
    if (chunk.rows == 0) return;
    std::pair block(shelf_.put(chunk), look_at ? look_at(chunk) : Batch());
    const std::scoped_lock lock(mutex);
    by_morsel.emplace(morsel, std::move(block));
  });
  std::vector<Batch> seen;
  for (auto& [morsel, block] : by_morsel) {
    append(std::move(block.first));
    seen.push_back(std::move(block.second));
  }
  return seen;
}

std::size_t HeldRows::block_of(std::uint32_t row) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1;
}

const Batch& HeldRows::Reader::block(std::size_t index) {
  auto& [held, batch] = recent_[index % recent_.size()];
  if (batch.rows == 0 || held != index) {
    batch = rows_.shelf_.get(rows_.blocks_[index], places_, with_origins_);
    held = index;
  }
  return batch;
}

Batch HeldRows::Reader::take(Rows rows) {
  std::uint32_t least = no_row;
  // `no_row` wraps round to 0.
  std::uint32_t end = 0;
  bool has_nulls = false;
  for (const std::uint32_t row : rows) {
    least = std::min(least, row);
    end = std::max(end, row + 1);
    has_nulls |= row == no_row;
  }
  if (end == 0) return take_or_null(block(recent_[0].first), rows);
  const std::size_t first = rows_.block_of(least);
  if (end > rows_.start_of(first + 1)) return take_from_blocks(rows, first, rows_.block_of(end - 1));
  std::vector<std::uint32_t> within(rows.size());
  std::ranges::transform(rows, within.begin(), [start = rows_.start_of(first)](std::uint32_t row) {
    return row == no_row ? row : row - start;
  });
  return has_nulls ? take_or_null(block(first), within) : galley::take(block(first), within);
}

Batch HeldRows::Reader::take_from_blocks(Rows rows, std::size_t first, std::size_t last) {
  struct Wanted {
    std::vector<std::uint32_t> rows;
    std::vector<std::uint32_t> places;
  };
  std::map<std::size_t, Wanted> by_block;
  std::size_t current = first;
  Wanted* wanted = &by_block[current];
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    const std::uint32_t row = rows[place];
    if (row == no_row) continue;
    if (row < rows_.start_of(current) || row >= rows_.start_of(current + 1)) {
      current = rows_.block_of(row);
      wanted = &by_block[current];
    }
    wanted->rows.push_back(row - rows_.start_of(current));
    wanted->places.push_back(place);
  }
  std::vector<Batch> parts;
  std::vector<std::uint32_t> order(rows.size(), no_row);
  std::uint32_t next = 0;
  for (const auto& [index, some] : by_block) {
    Batch part = galley::take(block(index), some.rows);
    // A few rows of each of many blocks must not keep all their texts in memory.
    parts.push_back(last - first < recent_.size() ? std::move(part) : with_own_texts(std::move(part)));
    for (const std::uint32_t place : some.places) order[place] = next++;
  }
  return take_or_null(concatenate(parts), order);
}

}  // namespace galley
