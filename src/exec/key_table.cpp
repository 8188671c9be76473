#include "exec/key_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"

namespace galley {
namespace {

/// How many rows ahead a loop asks for the slot.
constexpr std::size_t lookahead = 16;
/// The keys of so many rows stay in the nearest cache between the steps of a search.
constexpr std::size_t probe_rows = 128;
/// A table of no more is in the cache anyway.
constexpr std::size_t cached_slots = 1 << 12;

/// Calls `visitor.operator()<width>()` if there is a loop just for these keys, and else with 0.
decltype(auto) visit_width(std::size_t width, bool has_texts, auto visitor) {
  if (width == 1 && !has_texts) return visitor.template operator()<1>();
  if (width == 2 && !has_texts) return visitor.template operator()<2>();
  return visitor.template operator()<0>();
}

}  // namespace

std::size_t KeyTable::bytes() const {
  std::size_t bytes = slots_.size() * sizeof(Slot) + capacity_ * width_ * sizeof(Word);
  for (const auto& texts : texts_) bytes += texts.capacity() * sizeof(std::string_view);
  return bytes + (arena_ ? arena_->bytes() : 0);
}

inline bool KeyTable::has_same_texts(const Keys& keys, std::size_t row, std::size_t number) const {
  const Word* const words = keys.words() + row * width_;
  for (std::size_t column = 0; column < width_; ++column) {
    if (Keys::is_ambiguous(words[column]) && keys.text(row, column) != text(number, column)) return false;
  }
  return true;
}

template <std::size_t fixed_width>
[[gnu::always_inline]] inline bool KeyTable::is_key(const Keys& keys, std::size_t row, std::size_t number) const {
  const std::size_t width = fixed_width ? fixed_width : width_;
  const Word* const key = keys.words() + row * width;
  // That spares a visit to the word.
  if (!fixed_width && width == 1 && Keys::is_ambiguous(*key) && !keys.text(row, 0).empty()) {
    return keys.text(row, 0) == text(number, 0);
  }
  Word difference = 0;
  for (std::size_t column = 0; column < width; ++column) difference |= words_[number * width + column] ^ key[column];
  return difference == 0 && (fixed_width || (!keys.has_texts() && !arena_) || has_same_texts(keys, row, number));
}

/// The place of the first slot with this hash whose number `accepts`, or of the empty one where the search ends.
[[gnu::always_inline]] inline std::size_t KeyTable::locate(std::uint32_t hash, auto accepts) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot slot = slots_[place];
    if (slot.number == no_row || (slot.hash == hash && accepts(slot.number))) return place;
  }
}

/// Lists those of a stretch of rows whose hash is there, with the number that it has, and returns their count.
///
/// A slot leads to the words and to the places of the texts, and those to the bytes. Each step is taken for all rows
/// before the next, so that their waits for memory overlap.
std::size_t KeyTable::guess(const Keys& keys, std::size_t first, auto table_of, std::uint32_t* rows,
                            std::uint32_t* numbers) {
  const std::uint64_t* const hashes = keys.hashes();
  const std::size_t size = keys.size();
  const std::size_t width = keys.width();
  const auto prefetch_slot = [&](std::size_t row) {
    const std::vector<Slot>& slots = table_of(row).slots_;
    __builtin_prefetch(&slots[hashes[row] & (slots.size() - 1)]);
  };
  for (std::size_t row = 0; first == 0 && row < std::min(size, lookahead); ++row) prefetch_slot(row);
  std::size_t count = 0;
  for (std::size_t row = first; row < std::min(size, first + probe_rows); ++row) {
    if (row + lookahead < size) prefetch_slot(row + lookahead);
    const KeyTable& table = table_of(row);
    const std::uint32_t number = table.slots_[table.locate(hashes[row], [](std::uint32_t) { return true; })].number;
    if (number == no_row) continue;
    rows[count] = static_cast<std::uint32_t>(row);
    numbers[count++] = number;
    if (width > 1 || !keys.has_texts()) __builtin_prefetch(&table.words_[number * width]);
    for (const auto& texts : table.texts_) {
      if (number < texts.size()) __builtin_prefetch(&texts[number]);
    }
  }
  for (std::size_t column = 0; column < width && keys.has_texts(); ++column) {
    for (std::size_t at = 0; at < count; ++at) {
      const std::string_view bytes = table_of(rows[at]).text(numbers[at], column);
      __builtin_prefetch(bytes.data());
      __builtin_prefetch(bytes.data() + bytes.size() - !bytes.empty());
    }
  }
  return count;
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
  const bool is_large = slots_.size() > cached_slots;
  for (std::size_t row = begin; row < end; ++row) {
    if (is_large && !fixed_width && row % probe_rows == 0) {
      std::array<std::uint32_t, probe_rows> rows, guesses;
      guess(keys, row, [this](std::size_t) -> const KeyTable& { return *this; }, rows.data(), guesses.data());
    } else if (is_large && fixed_width && row + lookahead < keys.size()) {
      __builtin_prefetch(&slots_[hashes[row + lookahead] & (slots_.size() - 1)]);
    }
    const auto hash = static_cast<std::uint32_t>(hashes[row]);
    const Word* const key = words + row * width;
    Slot& slot = slots_[locate(hash, [&](std::uint32_t number) { return is_key<fixed_width>(keys, row, number); })];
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

bool KeyTable::go_on_ascending(const Keys& keys) const {
  if (width_ != 1 || keys.has_texts()) return false;
  const std::span words(reinterpret_cast<const std::int64_t*>(keys.words()), keys.size());
  return (size_ == 0 || static_cast<std::int64_t>(words_[size_ - 1]) <= words.front()) && std::ranges::is_sorted(words);
}

void KeyTable::number_ascending(const Keys& keys, std::uint32_t* numbers, std::vector<std::uint32_t>& first_rows) {
  reserve(size_ + keys.size());
  const std::size_t known_rows = first_rows.size();
  first_rows.resize(known_rows + keys.size());
  std::uint32_t* const new_rows = first_rows.data() + known_rows;
  const Word* const given = keys.words();
  Word* const new_words = words_.get() + size_;
  Word last = size_ == 0 ? ~given[0] : words_[size_ - 1];
  std::size_t count = 0;
  for (std::size_t row = 0, rows = keys.size(), known = size_; row < rows; ++row) {
    const Word word = given[row];
    new_words[count] = word;
    new_rows[count] = static_cast<std::uint32_t>(row);
    count += word != std::exchange(last, word);
    numbers[row] = static_cast<std::uint32_t>(known + count - 1);
  }
  size_ += count;
  first_rows.resize(known_rows + count);
}

std::vector<std::uint32_t> KeyTable::number(const Keys& keys, std::vector<std::uint32_t>& first_rows) {
  std::vector<std::uint32_t> numbers(keys.size());
  if (keys.size() == 0) return numbers;
  if (!words_) {
    reserve(std::min<std::size_t>(keys.size(), 256));
    width_ = keys.width();
    words_ = std::make_unique_for_overwrite<Word[]>(capacity_ * width_);
  }
  if (slots_.empty() && go_on_ascending(keys)) {
    number_ascending(keys, numbers.data(), first_rows);
    return numbers;
  }
  make_slots();
  for (std::size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    // A small table is kept emptier, as a collision costs more than its memory.
    if (slots_.size() < cached_slots && size_ > capacity_ / 4) reserve(4 * capacity_);
    reserve(size_ + 16);
    end = std::min(keys.size(), begin + capacity_ - size_);
    visit_width(width_, keys.has_texts() || arena_,
                [&]<std::size_t width>() { number_rows<width>(keys, begin, end, numbers.data(), first_rows); });
  }
  return numbers;
}

void KeyTable::reserve(std::size_t keys) {
  if (keys <= capacity_) return;
  if (keys > no_row / 2) throw Error(Code::limit, "more than {} keys are held in one place", no_row / 2);
  capacity_ = std::bit_ceil(keys);
  if (words_) {
    auto words = std::make_unique_for_overwrite<Word[]>(capacity_ * width_);
    std::copy_n(words_.get(), size_ * width_, words.get());
    words_ = std::move(words);
  }
  if (slots_.empty()) return;

  std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * capacity_));
  // No branch, as every other slot is empty.
  std::size_t count = 0;
  for (const Slot slot : old) {
    old[count] = slot;
    count += slot.number != no_row;
  }
  for (const Slot slot : std::span(old).first(count)) put(slot);
}

void KeyTable::make_slots() {
  if (!slots_.empty()) return;
  slots_.resize(2 * capacity_);
  for (std::uint32_t number = 0; number < size_; ++number) {
    put({static_cast<std::uint32_t>(Keys::hash_of(words_[number])), number});
  }
}

void KeyTable::put(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = slot.hash & mask;
  while (slots_[place].number != no_row) place = (place + 1) & mask;
  slots_[place] = slot;
}

template <std::size_t fixed_width>
std::size_t KeyTable::find_rows(std::span<const KeyTable> shards, Rows bases, const Keys& keys, std::uint32_t* rows,
                                std::uint32_t* numbers) {
  const auto shard = [hashes = keys.hashes(), mask = shards.size() - 1](std::size_t row) {
    return shard_of(hashes[row]) & mask;
  };
  const auto table_of = [=](std::size_t row) -> const KeyTable& { return shards[shard(row)]; };
  std::size_t count = 0;
  for (std::size_t first = 0; first < keys.size(); first += probe_rows) {
    const std::size_t end = count + guess(keys, first, table_of, rows + count, numbers + count);
    for (std::size_t at = count; at < end; ++at) {
      const std::uint32_t row = rows[at];
      const KeyTable& table = table_of(row);
      const auto accepts = [&](std::uint32_t number) { return table.is_key<fixed_width>(keys, row, number); };
      const std::uint32_t number =
          accepts(numbers[at]) ? numbers[at] : table.slots_[table.locate(keys.hash(row), accepts)].number;
      rows[count] = row;
      numbers[count] = bases[shard(row)] + number;
      count += number != no_row;
    }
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
