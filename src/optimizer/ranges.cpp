#include "optimizer/ranges.h"

#include <algorithm>

#include "data/ordering.h"

namespace galley {
namespace {

bool precedes(const Value& a, const Value& b) { return std::is_lt(compare_values(a, b)); }

/// The expression without the casts around it that change no cell.
const Expr& without_labels(const ExprPtr& expr) {
  return expr->means(Meaning::relabel) ? without_labels(expr->arguments[0]) : *expr;
}

/// The range of a GEOMETRY is a box, which says nothing of how its bytes compare.
bool has_range(const Expr& expr) { return expr.is_column() && expr.type.sql != SqlType::Id::geometry; }

std::vector<ColumnRange> of_comparison(const Expr& comparison) {
  const bool is_mirrored = comparison.arguments[0]->is_constant();
  const Expr& column = without_labels(comparison.arguments[is_mirrored]);
  const Expr& bound = *comparison.arguments[!is_mirrored];
  const Meaning meaning = is_mirrored ? mirrored(comparison.meaning()) : comparison.meaning();
  if (!has_range(column) || !bound.is_constant() || bound.value.is_null() || meaning == Meaning::not_equal) return {};
  const bool is_upper = meaning == Meaning::less || meaning == Meaning::less_or_equal;
  return {
      {column.column, is_upper ? Value() : bound.value, is_upper || meaning == Meaning::equal ? bound.value : Value()}};
}

std::vector<ColumnRange> of_list(const Expr& in_list) {
  const Expr& column = without_labels(in_list.arguments[0]);
  std::vector<Value> values = in_list.function->constants;
  std::erase_if(values, [](const Value& value) { return value.is_null(); });
  if (!has_range(column) || values.empty()) return {};
  return {{column.column, std::ranges::min(values, precedes), std::ranges::max(values, precedes)}};
}

/// For the columns that both bound, a range that holds both.
std::vector<ColumnRange> hull(const std::vector<ColumnRange>& some, const std::vector<ColumnRange>& others) {
  std::vector<ColumnRange> ranges;
  for (const ColumnRange& a : some) {
    const auto b = std::ranges::find(others, a.column, &ColumnRange::column);
    if (b == others.end()) continue;
    const bool is_open = a.greatest.is_null() || b->greatest.is_null();
    ranges.push_back({a.column, std::min(a.least, b->least, precedes),
                      is_open ? Value() : std::max(a.greatest, b->greatest, precedes)});
  }
  return ranges;
}

std::vector<ColumnRange> of_condition(const Expr& condition) {
  if (condition.means(Meaning::conjunction)) return ranges_of(condition.arguments);
  if (condition.means(Meaning::disjunction)) {
    return hull(of_condition(*condition.arguments[0]), of_condition(*condition.arguments[1]));
  }
  if (!condition.is_call() || condition.arguments.empty() || condition.arguments[0]->type.kind == Kind::any) return {};
  if (condition.means(Meaning::in_list)) return of_list(condition);
  return is_comparison(condition.meaning()) ? of_comparison(condition) : std::vector<ColumnRange>();
}

}  // namespace

std::vector<ColumnRange> ranges_of(const Conditions& conditions) {
  std::vector<ColumnRange> ranges;
  for (const ExprPtr& condition : conditions) {
    for (ColumnRange& range : of_condition(*condition)) {
      const auto known = std::ranges::find(ranges, range.column, &ColumnRange::column);
      if (known == ranges.end()) {
        ranges.push_back(std::move(range));
        continue;
      }
      if (precedes(known->least, range.least)) known->least = range.least;
      if (known->greatest.is_null() || (!range.greatest.is_null() && precedes(range.greatest, known->greatest))) {
        known->greatest = range.greatest;
      }
    }
  }
  return ranges;
}

Meaning mirrored(Meaning comparison) {
  using enum Meaning;
  switch (comparison) {
    case less:
      return greater;
    case less_or_equal:
      return greater_or_equal;
    case greater:
      return less;
    case greater_or_equal:
      return less_or_equal;
    default:
      return comparison;
  }
}

Meaning opposite(Meaning comparison) {
  using enum Meaning;
  switch (comparison) {
    case equal:
      return not_equal;
    case not_equal:
      return equal;
    case less:
      return greater_or_equal;
    case less_or_equal:
      return greater;
    case greater:
      return less_or_equal;
    default:
      return less;
  }
}

}  // namespace galley
