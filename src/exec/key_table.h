#pragma once

#include "exec/keys.h"

namespace galley {

/// A hash table that numbers different keys from 0, as they first come. It holds copies of them.
///
/// Files are often in order of an integer key. As long as keys ascend, each is the last one again or a new one, so
/// there are no slots until one does not.
class KeyTable {
 public:
  std::size_t size() const { return size_; }
  std::size_t bytes() const;

  /// Each row's number. The rows that brought a new key are added to `first_rows`.
  std::vector<std::uint32_t> number(const Keys& keys, std::vector<std::uint32_t>& first_rows);

  /// Makes room for so many keys in all.
  void reserve(std::size_t keys);

  /// Must come before `find`.
  void make_slots();

  /// Looks for each row's key in its shard, of which there are one or `shard_count`. The rows that are found go to
  /// `rows`, and to `numbers` each one's number plus its shard's entry in `bases`. Returns their count.
  static std::size_t find(std::span<const KeyTable> shards, Rows bases, const Keys& keys, std::uint32_t* rows,
                          std::uint32_t* numbers);

  /// Whether `column` can give back values of this kind.
  static bool restores(Kind kind) { return kind <= Kind::float64 || kind == Kind::string; }
  /// One column of the keys, in the order of their numbers.
  Vector column(std::size_t column, Kind kind) const;

 private:
  using Word = Keys::Word;

  struct Slot {
    /// The low bits. They spare most visits to a wrong key, and say where the slot belongs when the table grows.
    std::uint32_t hash = 0;
    std::uint32_t number = no_row;
  };

  /// A `fixed_width` of 0 is any width, with or without texts.
  template <std::size_t fixed_width>
  bool is_key(const Keys& keys, std::size_t row, std::size_t number) const;
  template <std::size_t fixed_width>
  void number_rows(const Keys& keys, std::size_t begin, std::size_t end, std::uint32_t* numbers,
                   std::vector<std::uint32_t>& first_rows);
  template <std::size_t fixed_width>
  static std::size_t find_rows(std::span<const KeyTable> shards, Rows bases, const Keys& keys, std::uint32_t* rows,
                               std::uint32_t* numbers);

  std::size_t locate(std::uint32_t hash, auto accepts) const;
  static std::size_t guess(const Keys& keys, std::size_t first, auto table_of, std::uint32_t* rows,
                           std::uint32_t* numbers);

  bool go_on_ascending(const Keys& keys) const;
  void number_ascending(const Keys& keys, std::uint32_t* numbers, std::vector<std::uint32_t>& first_rows);
  void put(Slot slot);

  bool has_same_texts(const Keys& keys, std::size_t row, std::size_t number) const;
  void keep_texts(const Keys& keys, std::size_t row);
  std::string_view text(std::size_t number, std::size_t column) const {
    return column < texts_.size() && number < texts_[column].size() ? texts_[column][number] : std::string_view();
  }

  /// None, or twice the capacity.
  std::vector<Slot> slots_;
  std::size_t capacity_ = 32;
  std::size_t size_ = 0;
  std::size_t width_ = 0;
  /// Key after key, with room for the capacity.
  std::unique_ptr<Word[]> words_;
  /// By column and number, as far as the last key that has one.
  std::vector<std::vector<std::string_view>> texts_;
  std::shared_ptr<TextArena> arena_;
};

}  // namespace galley
