#include "exec/key_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"

namespace galley {
namespace {

/// How many rows ahead a loop asks for the slot, if the table is too large for the nearest caches.
constexpr std::size_t lookahead = 16;
constexpr std::size_t cached_slots = 1 << 12;

/// Calls `visitor.operator()<width>()` if there is a loop just for these keys, and else with 0.
decltype(auto) visit_width(std::size_t width, bool has_texts, auto visitor) {
  if (width == 1 && !has_texts) return visitor.template operator()<1>();
  if (width == 2 && !has_texts) return visitor.template operator()<2>();
  return visitor.template operator()<0>();
}

}  // namespace

std::size_t KeyTable::bytes() const {
  std::size_t bytes = slots_.size() * sizeof(Slot) + slots_.size() / 2 * width_ * sizeof(Word);
  for (const auto& texts : texts_) bytes += texts.capacity() * sizeof(std::string_view);
  return bytes + (arena_ ? arena_->bytes() : 0);
}

/// The place of the key's slot, or of the empty one where the search ends.
template <std::size_t fixed_width>
[[gnu::always_inline]] inline std::size_t KeyTable::locate(const Keys& keys, const Word* key, std::size_t row,
                                                           std::uint32_t hash) const {
  const std::size_t width = fixed_width ? fixed_width : width_;
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot slot = slots_[place];
    if (slot.number == no_row) return place;
    if (slot.hash != hash) continue;
    const Word* const known = words_.get() + slot.number * width;
    Word difference = 0;
    for (std::size_t column = 0; column < width; ++column) difference |= known[column] ^ key[column];
    if (difference != 0) continue;
    if (fixed_width || (!keys.has_texts() && !arena_) || has_same_texts(keys, row, slot.number)) return place;
  }
}

bool KeyTable::has_same_texts(const Keys& keys, std::size_t row, std::size_t number) const {
  const Word* const words = words_.get() + number * width_;
  for (std::size_t column = 0; column < width_; ++column) {
    if (Keys::is_ambiguous(words[column]) && keys.text(row, column) != text(number, column)) return false;
  }
  return true;
}

void KeyTable::keep_texts(const Keys& keys, std::size_t row) {
  if (!arena_) arena_ = std::make_shared<TextArena>();
  texts_.resize(width_);
  for (std::size_t column = 0; column < width_; ++column) {
    if (!Keys::is_ambiguous(keys.words()[row * width_ + column]) || keys.text(row, column).empty()) continue;
    texts_[column].resize(size_);
    texts_[column].push_back(arena_->copy(keys.text(row, column)));
  }
}

/// There is room even if every row brings a new key.
template <std::size_t fixed_width>
void KeyTable::number_rows(const Keys& keys, std::size_t begin, std::size_t end, std::uint32_t* numbers,
                           std::vector<std::uint32_t>& first_rows) {
  const std::size_t width = fixed_width ? fixed_width : width_;
  const std::uint64_t* const hashes = keys.hashes();
  const Word* const words = keys.words();
  const std::size_t prefetched = slots_.size() > cached_slots ? keys.size() : 0;
  if (begin == 0) std::for_each_n(hashes, std::min(lookahead, prefetched), [&](std::uint64_t hash) { prefetch(hash); });
  for (std::size_t row = begin; row < end; ++row) {
    if (row + lookahead < prefetched) prefetch(hashes[row + lookahead]);
    const auto hash = static_cast<std::uint32_t>(hashes[row]);
    const Word* const key = words + row * width;
    Slot& slot = slots_[locate<fixed_width>(keys, key, row, hash)];
    if (slot.number == no_row) {
      slot = {hash, static_cast<std::uint32_t>(size_)};
      for (std::size_t column = 0; column < width; ++column) words_[size_ * width + column] = key[column];
      if (!fixed_width && keys.has_texts()) keep_texts(keys, row);
      first_rows.push_back(static_cast<std::uint32_t>(row));
      ++size_;
    }
    numbers[row] = slot.number;
  }
}

std::vector<std::uint32_t> KeyTable::number(const Keys& keys, std::vector<std::uint32_t>& first_rows) {
  if (!words_) {
    reserve(std::min<std::size_t>(keys.size(), 256));
    width_ = keys.width();
    words_ = std::make_unique_for_overwrite<Word[]>(slots_.size() / 2 * width_);
  }
  std::vector<std::uint32_t> numbers(keys.size());
  for (std::size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    // A small table is kept emptier, as a collision costs more than its memory.
    if (slots_.size() < cached_slots ? size_ * 8 > slots_.size() : size_ + 16 > slots_.size() / 2) {
      reserve(slots_.size() < cached_slots ? 2 * slots_.size() : slots_.size());
    }
    end = std::min(keys.size(), begin + slots_.size() / 2 - size_);
    visit_width(width_, keys.has_texts() || arena_,
                [&]<std::size_t width>() { number_rows<width>(keys, begin, end, numbers.data(), first_rows); });
  }
  return numbers;
}

void KeyTable::reserve(std::size_t keys) {
  if (keys <= slots_.size() / 2) return;
  if (keys > no_row / 2) throw Error(Code::limit, "more than {} keys are held in one place", no_row / 4);
  std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * keys)));
  if (!words_) return;

  auto words = std::make_unique_for_overwrite<Word[]>(slots_.size() / 2 * width_);
  std::copy_n(words_.get(), size_ * width_, words.get());
  words_ = std::move(words);
  // No branch, as every other slot is empty.
  std::size_t count = 0;
  for (const Slot slot : old) {
    old[count] = slot;
    count += slot.number != no_row;
  }
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : std::span(old).first(count)) {
    std::size_t place = slot.hash & mask;
    while (slots_[place].number != no_row) place = (place + 1) & mask;
    slots_[place] = slot;
  }
}

template <std::size_t fixed_width>
std::size_t KeyTable::find_rows(std::span<const KeyTable> shards, Rows bases, const Keys& keys, std::uint32_t* rows,
                                std::uint32_t* numbers) {
  const std::size_t width = fixed_width ? fixed_width : keys.width();
  const std::size_t size = keys.size();
  const std::uint64_t* const hashes = keys.hashes();
  const auto shard = [&, mask = shards.size() - 1](std::size_t row) { return shard_of(hashes[row]) & mask; };
  const std::size_t prefetched = shards.size() * shards[0].slots_.size() > cached_slots ? size : 0;
  std::size_t count = 0;
  for (std::size_t row = 0; row < size; ++row) {
    if (row + 2 * lookahead < prefetched) {
      shards[shard(row + 2 * lookahead)].prefetch(hashes[row + 2 * lookahead]);
      const KeyTable& near = shards[shard(row + lookahead)];
      const std::uint32_t likely = near.slots_[hashes[row + lookahead] & (near.slots_.size() - 1)].number;
      __builtin_prefetch(near.words_.get() + (likely == no_row ? 0 : likely) * width);
    }
    const KeyTable& table = shards[shard(row)];
    const auto hash = static_cast<std::uint32_t>(hashes[row]);
    const Slot slot = table.slots_[table.locate<fixed_width>(keys, keys.words() + row * width, row, hash)];
    rows[count] = static_cast<std::uint32_t>(row);
    numbers[count] = bases[shard(row)] + slot.number;
    count += slot.number != no_row;
  }
  return count;
}

std::size_t KeyTable::find(std::span<const KeyTable> shards, Rows bases, const Keys& keys, std::uint32_t* rows,
                           std::uint32_t* numbers) {
  const bool has_texts =
      keys.has_texts() || std::ranges::any_of(shards, [](const KeyTable& table) { return table.arena_ != nullptr; });
  return visit_width(keys.width(), has_texts,
                     [&]<std::size_t width>() { return find_rows<width>(shards, bases, keys, rows, numbers); });
}

Vector KeyTable::column(std::size_t column, Kind kind) const {
  return visit_shared_kind(kind, [&]<class Cell>() {
    VectorWriter<Cell> out(size_);
    for (std::size_t number = 0; number < size_; ++number) {
      const Word& word = words_[number * width_ + column];
      if constexpr (std::is_same_v<Cell, std::string_view>) {
        if (word == Keys::null_text) {
          out.set_null(number);
        } else {
          out[number] = Keys::is_ambiguous(word) ? text(number, column)
                                                 : out.arena().copy({reinterpret_cast<const char*>(&word), word >> 56});
        }
      } else if (word == Keys::null_number && text(number, column).empty()) {
        out.set_null(number);
      } else if constexpr (std::is_same_v<Cell, double>) {
        out[number] = std::bit_cast<double>(word);
      } else if constexpr (std::is_integral_v<Cell>) {
        out[number] = static_cast<Cell>(word);
      }
    }
    if (kind == Kind::string && arena_) out.keep(arena_);
    return out.finish();
  });
}

}  // namespace galley
