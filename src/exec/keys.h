#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "data/vector.h"

namespace galley {

/// Rows of any kinds as one 64-bit word for each column, so that one table serves all keys. Values that are the same
/// have the same word. A number or a text of up to seven bytes is its word; where a word is only a hash, the texts
/// decide.
class Keys {
 public:
  using Word = std::uint64_t;

  static constexpr Word null_text = Word{0xFE} << 56;
  /// No Integer, Boolean or canonical Double. The one Long that it is has a text, to tell it from NULL.
  static constexpr Word null_number = 0xFFF8'5A17'C3E9'0B6D;

  /// There is at least one column, and they have the same kinds for all keys that are compared.
  static Keys of(std::span<const Vector> columns);

  /// Whether another value can have the same word.
  static bool is_ambiguous(Word word) { return word >> 56 == 0xFF; }

  /// What `hash` gives if there is one column.
  static std::uint64_t hash_of(Word word) { return mixed(hash_seed, word); }

  std::size_t size() const { return size_; }
  std::size_t width() const { return texts_.size(); }

  /// Row after row.
  const Word* words() const { return data_.get() + size_; }
  const std::uint64_t* hashes() const { return data_.get(); }
  std::uint64_t hash(std::size_t row) const { return data_[row]; }

  bool has_texts() const { return has_texts_; }
  /// What goes with an ambiguous word.
  std::string_view text(std::size_t row, std::size_t column) const {
    return texts_[column].size() == 0 ? std::string_view() : texts_[column].cells<std::string_view>()[row];
  }

 private:
  static constexpr std::uint64_t hash_seed = 0x243F'6A88'85A3'08D3;

  static std::uint64_t mixed(std::uint64_t hash, Word word) {
    const auto product = static_cast<unsigned __int128>(hash ^ word) * 0x9E37'79B9'7F4A'7C15;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  Keys(std::size_t size, std::size_t width);

  void fill(std::size_t column, const bool* valid, Word null, auto word_of);
  void add_texts(std::size_t column, const Vector& texts);
  void add_longs(std::size_t column, const Vector& longs);

  std::size_t size_;
  /// The hashes, then the words.
  std::unique_ptr<std::uint64_t[]> data_;
  /// Empty for a column in which no row needs one.
  std::vector<Vector> texts_;
  bool has_texts_ = false;
};

/// Large tables are split into shards by the top bits of the hash, so that threads can fill them side by side.
inline constexpr std::size_t shard_count = 32;
constexpr std::size_t shard_of(std::uint64_t hash) { return hash >> 59; }

/// The rows of some keys by shard, each shard's in their order.
class ShardedRows {
 public:
  /// Rows that share a shard at one `depth` are spread over all at another. At 0 it is that of `shard_of`.
  explicit ShardedRows(const Keys& keys, std::size_t depth = 0);

  Rows operator[](std::size_t shard) const {
    return Rows(rows_).subspan(starts_[shard], starts_[shard + 1] - starts_[shard]);
  }
  /// One shard after the other.
  Rows all() const { return rows_; }
  std::size_t start(std::size_t shard) const { return starts_[shard]; }

 private:
  std::vector<std::uint32_t> rows_;
  std::array<std::uint32_t, shard_count + 1> starts_{};
};

}  // namespace galley
