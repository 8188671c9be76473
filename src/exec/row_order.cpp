#include "exec/row_order.h"

#include <numeric>

#include "plan/node.h"

namespace galley {

RowOrder RowOrder::of(const Order& order, const std::vector<Column>& columns) {
  RowOrder result;
  for (const SortKey& key : order)
    result.keys.push_back({place_of(key.column, columns), key.descending, key.nulls_first});
  return result;
}

RowOrder RowOrder::ascending(const std::vector<ColumnId>& ids, const std::vector<Column>& columns) {
  RowOrder result;
  for (const ColumnId id : ids) result.keys.push_back({place_of(id, columns)});
  return result;
}

std::vector<std::size_t> RowOrder::places() const {
  std::vector<std::size_t> places(keys.size());
  std::ranges::transform(keys, places.begin(), &Key::place);
  return places;
}

RowOrder RowOrder::of_keys_alone() const {
  RowOrder result = *this;
  for (std::size_t place = 0; place < keys.size(); ++place) result.keys[place].place = place;
  return result;
}

int RowOrder::compare(const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row) const {
  for (const Key& key : keys) {
    const int sign = visit_kind(a.columns[key.place].kind(), [&]<class Cell>() {
      return compare_cells(key, KeyCells<Cell>(a.columns[key.place]), a_row, KeyCells<Cell>(b.columns[key.place]),
                           b_row);
    });
    if (sign != 0) return sign;
  }
  return 0;
}

std::optional<std::size_t> RowOrder::first_misplaced(const Batch& rows) const {
  std::vector<std::int8_t> signs(rows.rows);
  for (const Key& key : keys) {
    visit_kind(rows.columns[key.place].kind(), [&]<class Cell>() {
      const KeyCells<Cell> cells(rows.columns[key.place]);
      const Key local = key;
      const std::span out(signs);
      for (std::size_t row = 1; row < out.size(); ++row) {
        const int sign = compare_cells(local, cells, row - 1, cells, row);
        out[row] = static_cast<std::int8_t>(out[row] + (out[row] == 0) * sign);
      }
    });
  }
  const auto found = std::ranges::find(signs, 1);
  return found == signs.end() ? std::nullopt : std::optional<std::size_t>(found - signs.begin());
}

std::vector<std::uint32_t> RowOrder::rows_before(const Batch& rows, const Batch& bound, bool with_ties) const {
  std::vector<std::uint32_t> before;
  std::vector<std::uint32_t> tied(rows.rows);
  std::ranges::iota(tied, 0U);
  for (const Key key : keys) {
    visit_kind(rows.columns[key.place].kind(), [&]<class Cell>() {
      const KeyCells<Cell> cells(rows.columns[key.place]);
      const KeyCells<Cell> limit(bound.columns[key.place]);
      std::size_t ties = 0;
      for (const std::uint32_t row : tied) {
        const int sign = compare_cells(key, cells, row, limit, 0);
        if (sign < 0) before.push_back(row);
        if (sign == 0) tied[ties++] = row;
      }
      tied.resize(ties);
    });
  }
  if (with_ties) before.append_range(tied);
  if (!std::ranges::is_sorted(before)) std::ranges::sort(before);
  return before;
}

void RowOrder::mark_changes(const Batch& rows, std::span<std::uint8_t> marks) const {
  // The cells of NULLs are all alike, so cells and validity can be looked at apart.
  const auto mark = [marks](const auto* cells) {
    std::uint8_t* __restrict const out = marks.data();
    for (std::size_t row = 1, end = marks.size(); row < end; ++row) out[row] |= !is_equal(cells[row - 1], cells[row]);
  };
  for (const Key& key : keys) {
    const Vector& column = rows.columns[key.place];
    visit_kind(column.kind(), [&]<class Cell>() { mark(column.cells<Cell>()); });
    if (column.validity()) mark(column.validity());
  }
}

Batch copy_of_row(const Batch& rows, std::size_t row) { return detached(rows.slice(row, 1)); }

}  // namespace galley
