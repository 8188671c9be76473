#include "exec/key_ranges.h"

#include <set>

#include "data/ordering.h"

namespace galley {
namespace {

constexpr std::size_t most_values = 1000;
/// More rows are not searched for their different keys, as that takes longer than to index them.
constexpr std::size_t most_rows = 1 << 16;

bool is_whole(Kind kind) { return kind == Kind::int32 || kind == Kind::int64; }

/// Nothing if there are many.
std::optional<ValueSet> each_value(const BuildRows& build, std::size_t key, Kind kind) {
  if (build.rows() > most_rows) return std::nullopt;
  std::set<Value, decltype(&is_less<Value>)> values(is_less<Value>);
  build.for_each_key(key, [&](const Vector& cells) {
    for (std::size_t row = 0; row < cells.size() && values.size() <= most_values; ++row) {
      const Value value = cells.borrow(row);
      if (!value.is_null()) values.insert(value);
    }
  });
  if (values.size() > most_values) return std::nullopt;
  std::vector<Interval> intervals;
  for (const Value& value : values) {
    if (is_whole(kind) && !intervals.empty() && intervals.back().high.as_long() + 1 == value.as_long()) {
      intervals.back().high = value;
    } else {
      intervals.push_back({value, value});
    }
  }
  return ValueSet(std::move(intervals));
}

template <class Cell>
ValueSet hull_of(const BuildRows& build, std::size_t key) {
  Interval hull;
  build.for_each_key(key, [&](const Vector& values) {
    const Cell* least = nullptr;
    const Cell* greatest = nullptr;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values.is_null(row)) continue;
      const Cell* const cell = values.cells<Cell>() + row;
      if (!least || is_less(*cell, *least)) least = cell;
      if (!greatest || is_less(*greatest, *cell)) greatest = cell;
    }
    if (!least) return;
    // The assignments copy, so the hull owns its texts.
    const Value low = boxed(*least);
    const Value high = boxed(*greatest);
    if (hull.low.is_null() || is_less(low, hull.low)) hull.low = low;
    if (hull.high.is_null() || is_less(hull.high, high)) hull.high = high;
  });
  return hull.low.is_null() ? ValueSet() : ValueSet({hull});
}

}  // namespace

ValueSet ranges_of_key(const BuildRows& build, std::size_t key, Kind kind) {
  if (std::optional<ValueSet> values = each_value(build, key, kind)) return *std::move(values);
  if (!is_whole(kind)) return visit_sql_kind(kind, [&]<class Cell>() { return hull_of<Cell>(build, key); });
  const KeyRange& range = build.range(key);
  const auto value = [&](std::int64_t bound) {
    return kind == Kind::int32 ? Value(static_cast<std::int32_t>(bound)) : Value(bound);
  };
  return range.has_bounds() ? ValueSet({{value(range.least), value(range.greatest)}}) : ValueSet();
}

}  // namespace galley
