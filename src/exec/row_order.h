#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "data/batch.h"
#include "data/ordering.h"
#include "plan/traits.h"

namespace galley {

/// An order for the rows of batches that have the same columns. Comparisons are negative if the first row comes first.
struct RowOrder {
  struct Key {
    std::size_t place = 0;
    bool descending = false;
    bool nulls_first = true;
  };

  static RowOrder of(const Order& order, const std::vector<Column>& columns);
  /// With NULLs first.
  static RowOrder ascending(const std::vector<ColumnId>& ids, const std::vector<Column>& columns);

  std::vector<std::size_t> places() const;
  /// The same order for batches of just the columns at `places()`.
  RowOrder of_keys_alone() const;

  int compare(const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row) const;

  /// The first row that should come before the one before it.
  std::optional<std::size_t> first_misplaced(const Batch& rows) const;

  /// The rows that come before the one row of `bound`, or `with_ties` not after it.
  std::vector<std::uint32_t> rows_before(const Batch& rows, const Batch& bound, bool with_ties) const;

  /// Sets `marks` to 1 for each row that the order can tell from the one before it.
  void mark_changes(const Batch& rows, std::span<std::uint8_t> marks) const;

  std::vector<Key> keys;
};

/// One row in memory of its own, to be compared with later ones.
Batch copy_of_row(const Batch& rows, std::size_t row);

/// A vector as a comparing loop wants it.
template <class Cell>
struct KeyCells {
  explicit KeyCells(const Vector& vector) : cells(vector.cells<Cell>()), validity(vector.validity()) {}

  bool is_null(std::size_t row) const {
    if constexpr (std::is_same_v<Cell, Value>) return cells[row].is_null();
    return validity && !validity[row];
  }

  const Cell* cells;
  const bool* validity;
};

template <class Cell>
int compare_cells(const RowOrder::Key& key, const KeyCells<Cell>& a, std::size_t a_row, const KeyCells<Cell>& b,
                  std::size_t b_row) {
  const int a_null = a.is_null(a_row);
  const int b_null = b.is_null(b_row);
  if (a_null | b_null) [[unlikely]] {
    return key.nulls_first ? b_null - a_null : a_null - b_null;
  }
  const Cell& x = a.cells[a_row];
  const Cell& y = b.cells[b_row];
  int sign = 0;
  if constexpr (std::is_same_v<Cell, std::string_view>) {
    sign = std::clamp(x.compare(y), -1, 1);
  } else {
    sign = int{is_less(y, x)} - int{is_less(x, y)};
  }
  return key.descending ? -sign : sign;
}

/// The first number in `[begin, end)` that is not `is_before`, or else `end`. Those that are come first.
template <class Number>
Number bisect(Number begin, Number end, auto is_before) {
  while (begin < end) {
    const Number middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The same, for an answer that is likely to be near `begin`.
template <class Number>
Number gallop(Number begin, Number end, auto is_before) {
  for (const Number near = begin + std::min<Number>(end - begin, 8); begin < near; ++begin) {
    if (!is_before(begin)) return begin;
  }
  Number step = 8;
  for (; step < end - begin && is_before(begin + step); step *= 2) begin += step + 1;
  return bisect(begin, begin + std::min<Number>(step, end - begin), is_before);
}

}  // namespace galley
