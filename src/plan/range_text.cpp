#include "plan/range_text.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

std::string literal(const Value& value, Type type) {
  if (value.tag() == Value::Tag::boolean) return value.as_bool() ? "TRUE" : "FALSE";
  return from_utf8_lossy(type.sql ? sql_literal(value, type.sql) : shown(value));
}

std::string listed_intervals(std::span<const Interval> intervals, std::string_view separator, auto print_one) {
  constexpr std::size_t most_shown = 8;
  const bool is_cut = intervals.size() > most_shown;
  std::string text;
  for (const Interval& interval : intervals.first(is_cut ? most_shown / 2 : intervals.size() - 1)) {
    text.append(print_one(interval)).append(separator);
  }
  if (is_cut) text += formatted("... {} more ...{}", intervals.size() - most_shown / 2 - 1, separator);
  return text + print_one(intervals.back());
}

std::string interval_text(const Field& field, const Interval& interval) {
  const auto& [low, high, has_low, has_high] = interval;
  if (interval.is_point()) return formatted("{} = {}", field.name, literal(low, field.type));
  if (high.is_null()) return formatted("{} {} {}", field.name, has_low ? ">=" : ">", literal(low, field.type));
  const std::string start = low.is_null() ? "" : formatted("{} {} ", literal(low, field.type), has_low ? "<=" : "<");
  return formatted("{}{} {} {}", start, field.name, has_high ? "<=" : "<", literal(high, field.type));
}

std::string values_text(const Field& field, const ValueSet& values) {
  const auto point = [&](const Interval& interval) { return literal(interval.low, field.type); };
  const std::vector<Interval>& intervals = values.intervals();
  if (intervals.size() > 1 && std::ranges::all_of(intervals, &Interval::is_point)) {
    return formatted("{} IN ({})", field.name, listed_intervals(intervals, ", ", point));
  }
  const std::vector<Interval> gaps = (~values).intervals();
  if (gaps.empty()) return field.name + " IS NOT NULL";
  if (std::ranges::all_of(gaps, &Interval::is_point)) {
    return gaps.size() == 1 ? formatted("{} <> {}", field.name, point(gaps.front()))
                            : formatted("{} NOT IN ({})", field.name, listed_intervals(gaps, ", ", point));
  }
  return listed_intervals(intervals, " OR ", [&](const Interval& interval) { return interval_text(field, interval); });
}

}  // namespace

std::string range_text(const Field& field, const ValueSet& values) {
  if (values.intervals().empty()) return field.name + (values.has_null() ? " IS NULL" : " IN ()");
  return values_text(field, values) + (values.has_null() ? formatted(" OR {} IS NULL", field.name) : "");
}

}  // namespace galley
