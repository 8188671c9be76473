// What follows from ranges alone, whatever expression they came from.
#include <algorithm>

#include "optimizer/ranges.h"

namespace galley {
namespace {

/// Sorts once, however many there are.
ValueSet united(const std::vector<ValueSet>& sets) {
  std::vector<Interval> intervals;
  for (const ValueSet& set : sets) intervals.append_range(set.intervals());
  return ValueSet(std::move(intervals), std::ranges::any_of(sets, &ValueSet::has_null));
}

std::map<ColumnId, std::vector<ValueSet>> by_column(std::vector<Ranges>& parts) {
  std::map<ColumnId, std::vector<ValueSet>> sets;
  for (Ranges& part : parts) {
    for (auto& [column, values] : part.columns) sets[column].push_back(std::move(values));
  }
  return sets;
}

bool is_everything(const Ranges& ranges) { return ranges.is_exact && !ranges.is_empty && ranges.columns.empty(); }

}  // namespace

Ranges Ranges::of(ColumnId column, ValueSet values) {
  Ranges ranges{.is_empty = values.is_empty()};
  if (!values.is_all()) ranges.columns.emplace(column, std::move(values));
  return ranges;
}

Ranges Ranges::in_all(std::vector<Ranges> parts) {
  Ranges common{.is_exact = std::ranges::all_of(parts, &Ranges::is_exact),
                .is_empty = std::ranges::any_of(parts, &Ranges::is_empty)};
  for (auto& [column, sets] : by_column(parts)) {
    if (sets.size() > 1) {
      for (ValueSet& set : sets) set = ~set;
      sets.front() = ~united(sets);
    }
    common.is_empty |= sets.front().is_empty();
    common.columns.emplace(column, std::move(sets.front()));
  }
  common.is_exact |= common.is_empty;
  return common;
}

Ranges Ranges::in_any(std::vector<Ranges> parts) {
  if (std::ranges::all_of(parts, &Ranges::is_empty)) return parts.empty() ? none() : std::move(parts.front());
  if (std::ranges::any_of(parts, is_everything)) return {};
  std::erase_if(parts, [](const Ranges& part) { return part.is_empty; });
  if (parts.size() == 1) return std::move(parts.front());
  const auto columns = by_column(parts);
  Ranges either{.is_exact = columns.size() == 1 && std::ranges::all_of(parts, &Ranges::is_exact)};
  for (const auto& [column, sets] : columns) {
    if (sets.size() == parts.size()) either.columns.merge(of(column, united(sets)).columns);
  }
  return either;
}

}  // namespace galley
