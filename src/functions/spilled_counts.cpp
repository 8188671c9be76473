#include "functions/spilled_counts.h"

#include <algorithm>
#include <cstring>

#include "data/serialization.h"
#include "functions/sql_collections.h"

namespace galley {

struct SpilledCounts::Cursor {
  std::size_t next_block = 0;
  std::size_t end_block = 0;
  std::string block;
  std::string_view rest;
  Value value;
  std::int64_t count = 0;
};

void SpilledCounts::add(const Value& value, std::int64_t count) {
  // One of each run is in memory while they are merged.
  constexpr std::size_t block_bytes = 16 << 10;
  if (__builtin_add_overflow(total_, count, &total_)) throw Error(Code::data, "the frequencies overflow BIGINT");
  append_serialized(block_, value);
  block_.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (block_.size() >= block_bytes) write_block();
}

void SpilledCounts::end_run() {
  if (!block_.empty()) write_block();
  if (runs_.back() + 1 < blocks_.size()) runs_.push_back(blocks_.size() - 1);
}

void SpilledCounts::write_block() {
  check_();
  file_.write(block_);
  blocks_.push_back(blocks_.back() + block_.size());
  block_.clear();
}

bool SpilledCounts::advance(Cursor& cursor) const {
  if (cursor.rest.empty()) {
    if (cursor.next_block == cursor.end_block) return false;
    check_();
    const std::uint64_t offset = blocks_[cursor.next_block++];
    cursor.block.resize(blocks_[cursor.next_block] - offset);
    require(file_.read_at(offset, cursor.block) == cursor.block.size(), "a temporary file was cut short");
    cursor.rest = cursor.block;
  }
  cursor.value = read_serialized_value(cursor.rest);
  std::memcpy(&cursor.count, cursor.rest.data(), sizeof cursor.count);
  cursor.rest.remove_prefix(sizeof cursor.count);
  return true;
}

void SpilledCounts::each(const std::function<void(const Value&, std::int64_t)>& visit) const {
  std::vector<Cursor> cursors(runs_.size() - 1);
  std::vector<Cursor*> heap;
  for (std::size_t run = 0; run < cursors.size(); ++run) {
    cursors[run].next_block = runs_[run];
    cursors[run].end_block = runs_[run + 1];
    if (advance(cursors[run])) heap.push_back(&cursors[run]);
  }
  const auto is_after = [](const Cursor* a, const Cursor* b) { return ValueOrder()(b->value, a->value); };
  std::ranges::make_heap(heap, is_after);
  while (!heap.empty()) {
    const Value value = heap.front()->value;
    std::int64_t count = 0;
    while (!heap.empty() && !ValueOrder()(value, heap.front()->value)) {
      std::ranges::pop_heap(heap, is_after);
      count += heap.back()->count;
      if (advance(*heap.back())) {
        std::ranges::push_heap(heap, is_after);
      } else {
        heap.pop_back();
      }
    }
    visit(value, count);
  }
}

}  // namespace galley
