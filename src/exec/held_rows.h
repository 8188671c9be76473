#pragma once

#include <array>
#include <variant>

#include "exec/job.h"
#include "exec/spill_file.h"

namespace galley {

/// Some held rows, less the end.
struct RowRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool operator==(const RowRange&) const = default;
};

/// The batch, holding on to no texts but its own. Other cells are not copied.
Batch with_own_texts(Batch batch);

SpillFile::Entry without_origins(SpillFile::Entry entry);

/// Keeps batches: in memory as far as the budget allows, and beyond that in a temporary file. Threads may use it at
/// once.
class Shelf {
 public:
  struct Item {
    std::size_t rows = 0;
    std::variant<Batch, SpillFile::Entry> content;
    std::size_t reserved = 0;

    bool is_spilled() const { return std::holds_alternative<SpillFile::Entry>(content); }
  };

  explicit Shelf(MemoryBudget& budget) : memory_(budget) {}

  Item put(const Batch& batch);
  Batch get(const Item& item, const std::vector<std::size_t>& places, bool with_origins = true) const;
  /// The whole batch, for the last time.
  Batch remove(Item item);

  /// Tells EXPLAIN ANALYZE if it has spilled.
  void report(const Job& job, const Node& node) const;

 private:
  Reservation memory_;
  SpillFile file_;
  std::atomic<bool> has_spilled_ = false;
};

/// Rows in blocks on a shelf of their own, to be fetched by their numbers.
class HeldRows {
 public:
  /// There are fewer than this, so that their number is an INT.
  static constexpr std::size_t most_rows = std::size_t{1} << 31;

  /// `purpose` is for the error that there are too many.
  HeldRows(MemoryBudget& budget, std::string_view purpose) : shelf_(budget), purpose_(purpose) {}

  Shelf& shelf() { return shelf_; }
  const Shelf& shelf() const { return shelf_; }
  /// The item is not empty.
  void append(Shelf::Item block);
  /// Appends all the rows of a plan. `look_at` is shown each block on some thread, and its results come in order.
  std::vector<Batch> append_all(Job& job, const Node& plan, const std::function<Batch(const Batch&)>& look_at = {});

  std::uint32_t rows() const { return starts_.back(); }
  std::size_t blocks() const { return blocks_.size(); }
  /// Also for the block after the last.
  std::uint32_t start_of(std::size_t block) const { return starts_[block]; }
  /// Also for the row after the last.
  std::size_t block_of(std::uint32_t row) const;

  /// Some of the columns, for one thread. It keeps the last blocks that it has read.
  class Reader {
   public:
    Reader(const HeldRows& rows, std::vector<std::size_t> places, bool with_origins = false)
        : rows_(rows), places_(std::move(places)), with_origins_(with_origins) {}

    /// It lasts until another is asked for.
    const Batch& block(std::size_t index);
    /// The given rows, with NULLs for `no_row`. There must be a block.
    Batch take(Rows rows);

   private:
    Batch take_from_blocks(Rows rows, std::size_t first, std::size_t last);

    const HeldRows& rows_;
    std::vector<std::size_t> places_;
    bool with_origins_;
    /// A block is never empty, so a batch without rows is a free place.
    std::array<std::pair<std::size_t, Batch>, 4> recent_;
  };

 private:
  Shelf shelf_;
  std::string_view purpose_;
  std::vector<Shelf::Item> blocks_;
  std::vector<std::uint32_t> starts_{0};
};

}  // namespace galley
