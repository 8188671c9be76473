#pragma once

#include <limits>

#include "exec/job.h"
#include "exec/key_table.h"

namespace galley {

/// What is known of the values of a key column.
struct KeyRange {
  void add(const Vector& column);
  void add(const KeyRange& other);

  /// Whether they are integers, and not all NULL.
  bool has_bounds() const { return least <= greatest; }
  /// One less than the number of integers within the bounds.
  std::uint64_t span() const { return static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least); }

  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
  bool has_null = false;
};

/// Finds the rows of a join's build side by their keys. Different keys have numbers, and each has a list of its rows.
/// One integer key with few gaps needs no hashing: its number is its rank in a bitmap. With no keys, all rows have the
/// same one.
class JoinIndex {
 public:
  /// The most memory that an index can take, even while it is made, without the bytes of texts.
  static std::size_t bytes_for(const op::Join& join, std::size_t rows, const KeyRange& first_key = {});

  /// With a job it uses all threads.
  JoinIndex(Job* job, const op::Join& join, const Batch& keys);

  /// The rows whose key is there go to `rows`, and the key's number to `numbers`. Returns their count.
  std::size_t find(const Batch& keys, std::uint32_t* rows, std::uint32_t* numbers) const;

  /// Whether no key has more than one row.
  bool is_unique() const { return starts_.empty(); }

  /// In their order.
  Rows rows_of(std::uint32_t number) const {
    return is_unique() ? Rows(&rows_[number], 1) : Rows(&rows_[starts_[number]], starts_[number + 1] - starts_[number]);
  }

 private:
  /// Of 32 integers in a row.
  struct Block {
    std::uint32_t present = 0;
    /// The keys in the blocks before.
    std::uint32_t rank = 0;
  };

  /// Rows with the numbers of their keys, which no other part has, counted from 0.
  struct Part {
    std::vector<std::uint32_t> rows, numbers;
    std::size_t keys = 0;
  };

  template <class Cell>
  Part rank_keys(const Cell* cells, std::vector<std::uint32_t> rows);
  std::vector<Part> hash_keys(const Batch& keys, std::vector<std::uint32_t> rows);
  void list_rows(std::vector<Part> parts);
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;

  template <class Cell>
  std::size_t find_ranked(const Vector& keys, std::uint32_t* rows, std::uint32_t* numbers) const;
  void turn_offsets_into_ranks(std::span<std::uint32_t> offsets) const;

  Job* job_;
  KeyRange range_;
  std::vector<Block> blocks_;
  bool has_gaps_ = true;
  std::vector<KeyTable> shards_;
  /// The first number of each part.
  std::vector<std::uint32_t> bases_;
  /// Where the rows of each key start.
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace galley
