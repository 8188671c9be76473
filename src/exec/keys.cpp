#include "exec/keys.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "base/java_hash.h"
#include "base/random.h"
#include "data/identity.h"

namespace galley {
namespace {

using Word = Keys::Word;

/// Texts that are equal exactly if the cells are the same, for kinds that do not fit a word.
Vector as_texts(const Vector& column) {
  VectorWriter<std::string_view> out(column.size());
  std::string key;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.is_null(row)) {
      out.set_null(row);
      continue;
    }
    key.clear();
    if (column.kind() == Kind::int128) {
      const Int128 cell = column.cells<Int128>()[row];
      key.append(reinterpret_cast<const char*>(&cell), sizeof cell);
      // The low seven bytes tell most apart, and fit a word.
      if (cell == (cell << 72) >> 72) key.resize(7);
    } else {
      append_identity(key, column.borrow(row));
    }
    out[row] = out.arena().copy(key);
  }
  return out.finish();
}

/// The bytes of a short text, under its length.
Word short_word(std::string_view text) {
  const std::size_t size = text.size();
  const auto at = [&]<class Part>(Part part, std::size_t offset) {
    std::memcpy(&part, text.data() + offset, sizeof part);
    return Word{part} << 8 * offset;
  };
  constexpr std::uint8_t one = 0;
  constexpr std::uint32_t four = 0;
  if (size == 1) return Word{1} << 56 | at(one, 0);
  if (size >= 4) return size << 56 | at(four, 0) | at(four, size - 4);
  return size == 0 ? 0 : size << 56 | at(one, 0) | at(one, 1) | at(one, size - 1);
}

}  // namespace

Keys::Keys(std::size_t size, std::size_t width)
    : size_(size), data_(std::make_unique_for_overwrite<std::uint64_t[]>(size * (width + 1))), texts_(width) {}

void Keys::fill(std::size_t column, const bool* valid, Word null, auto word_of) {
  std::uint64_t* __restrict const hashes = data_.get();
  Word* __restrict const words = hashes + size_ + column;
  for (std::size_t row = 0, size = size_, stride = width(); row < size; ++row) {
    const Word own = word_of(row);
    const Word word = valid && !valid[row] ? null : own;
    words[row * stride] = word;
    hashes[row] = mixed(column == 0 ? hash_seed : hashes[row], word);
  }
}

void Keys::add_texts(std::size_t column, const Vector& texts) {
  bool has_long = false;
  fill(column, texts.validity(), null_text, [&has_long, cells = texts.cells<std::string_view>()](std::size_t row) {
    if (cells[row].size() < sizeof(Word)) return short_word(cells[row]);
    has_long = true;
    return XXH3_64bits(cells[row].data(), cells[row].size()) | Word{0xFF} << 56;
  });
  if (has_long) texts_[column] = texts;
  has_texts_ |= has_long;
}

void Keys::add_longs(std::size_t column, const Vector& longs) {
  const Word* const cells = longs.cells<Word>();
  bool clashes = false;
  fill(column, longs.validity(), null_number, [&clashes, cells](std::size_t row) {
    clashes |= cells[row] == null_number;
    return cells[row];
  });
  if (!clashes) return;
  VectorWriter<std::string_view> texts(size_);
  for (std::size_t row = 0; row < size_; ++row) texts[row] = cells[row] == null_number ? "not NULL" : "";
  texts_[column] = texts.finish();
  has_texts_ = true;
}

Keys Keys::of(std::span<const Vector> columns) {
  Keys keys(columns.front().size(), columns.size());
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const Vector& column = columns[place];
    const auto add = [&](const auto* cells, auto convert) {
      keys.fill(place, column.validity(), null_number, [=](std::size_t row) { return Word(convert(cells[row])); });
    };
    switch (column.kind()) {
      case Kind::boolean:
        add(column.cells<bool>(), std::identity());
        break;
      case Kind::int32:
        add(column.cells<std::int32_t>(), std::identity());
        break;
      case Kind::float64:
        add(column.cells<double>(), [](double cell) { return canonical_bits(cell); });
        break;
      case Kind::int64:
        keys.add_longs(place, column);
        break;
      default:
        keys.add_texts(place, column.kind() == Kind::string ? column : as_texts(column));
    }
  }
  return keys;
}

ShardedRows::ShardedRows(const Keys& keys, std::size_t depth) : rows_(keys.size()) {
  std::vector<std::uint8_t> shards(keys.size());
  std::transform(keys.hashes(), keys.hashes() + keys.size(), shards.begin(),
                 [depth](std::uint64_t hash) { return shard_of(depth == 0 ? hash : scrambled(hash + depth)); });
  for (const std::uint8_t shard : shards) ++starts_[shard + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  auto next = starts_;
  for (std::uint32_t row = 0; const std::uint8_t shard : shards) rows_[next[shard]++] = row++;
}

}  // namespace galley
