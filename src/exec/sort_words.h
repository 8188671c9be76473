#pragma once

#include <functional>

#include "exec/row_order.h"

namespace galley {

/// Calls its second argument for 0 up to its first, maybe on several threads.
using ForEach = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

/// The keys of rows as series of unsigned words, which compare as the rows do. A later word is made only for the rows
/// that the earlier ones leave tied. Numbers take just the bits that their range needs, so one word often holds all.
class SortWords {
 public:
#pragma pack(push, 4)
  struct Entry {
    std::uint64_t word;
    std::uint32_t row;
  };
#pragma pack(pop)

  /// Which word of the series. A text has as many as it needs, and `offset` is a place in it.
  struct Depth {
    std::uint32_t level = 0;
    std::uint32_t offset = 0;
  };

  SortWords(const Batch& rows, const RowOrder& order, const ForEach& for_each);

  /// Whether the keys of all rows are equal.
  bool empty() const { return levels_.empty(); }

  /// Sets each entry's word from its row.
  void fill(std::span<Entry> entries, Depth depth) const;

  /// Whether no word can follow this one.
  bool is_last(Depth depth) const { return depth.level + 1 == levels_.size() && levels_.back().bits > 0; }

  /// Where to go on for rows that are tied in `word`. Nothing if their keys are equal.
  std::optional<Depth> after(Depth depth, std::uint64_t word) const;

 private:
  /// What a field takes from a cell.
  enum class Part { validity, whole, high_half };

  /// Some bits of a word.
  struct Field {
    Vector column;
    Part part = Part::whole;
    bool descending = false;
    std::size_t longest_text = 0;
    /// What the first of the rows would have, and is taken from all.
    std::uint64_t base = 0;
    int bits = 0;
  };

  /// Either fields, or else a long text.
  struct Level {
    std::vector<Field> fields;
    int bits = 0;
    Vector text;
    RowOrder::Key key;
  };

  static std::vector<Level> levels_of(const Vector& column, const RowOrder::Key& key);
  static Field measured(Field field);
  static void visit_ordinals(const Field& field, auto&& visitor);
  static void fill_text(std::span<Entry> entries, const Level& level, std::size_t offset);

  std::vector<Level> levels_;
};

/// Boxed values as texts that are in the same order, and equal if the values are. NULL stays NULL.
Vector comparable_bytes(const Vector& values);

}  // namespace galley
