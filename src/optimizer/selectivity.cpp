#include "optimizer/selectivity.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "optimizer/conditions.h"
#include "optimizer/ranges.h"

namespace galley {
namespace {

// Guesses, for where nothing is known.
constexpr double of_a_bound = 1.0 / 3;
constexpr double of_a_function = 0.15;

std::optional<double> number_in(const Value& value) {
  const std::optional<double> number = as_double(value, kind_of(value.tag()));
  return number && !std::isnan(*number) ? number : std::nullopt;
}

/// The share of a column's values that is in the interval. Nothing if the column's own bounds are not known.
std::optional<double> share_between(const Interval& interval, const ColumnEstimate& column) {
  const std::optional<double> least = number_in(interval.low);
  const std::optional<double> greatest = number_in(interval.high);
  if (!column.least || !column.greatest || (!least && !greatest)) return std::nullopt;
  const double from = std::max(least.value_or(*column.least), *column.least);
  const double to = std::min(greatest.value_or(*column.greatest), *column.greatest);
  const double width = *column.greatest - *column.least;
  if (!std::isfinite(width)) return std::nullopt;
  if (from > to) return 0;
  return width == 0 ? 1 : std::min((to - from) / width + 1 / column.distinct, 1.0);
}

/// Of the values other than NULL.
double share_of_values(const ValueSet& values, const ColumnEstimate& column) {
  const std::vector<Interval> gaps = (~values).intervals();
  if (!values.intervals().empty() && std::ranges::all_of(gaps, &Interval::is_point)) {
    return std::max(1 - static_cast<double>(gaps.size()) / column.distinct, 1 / column.distinct);
  }
  double share = 0;
  for (const Interval& interval : values.intervals()) {
    const bool is_closed = !interval.low.is_null() && !interval.high.is_null();
    share += !interval.is_point() ? share_between(interval, column).value_or(is_closed ? of_a_function : of_a_bound)
             : interval.low.tag() == Value::Tag::boolean ? 0.5
                                                         : 1 / column.distinct;
  }
  return std::min(share, 1.0);
}

/// The ranges of a condition, if they tell more of its share than a count of different values does.
std::optional<Ranges> bounds_in(const ExprPtr& condition) {
  const auto is_plain = [](const ExprPtr& side) {
    return !side->is_call() || side->means(Meaning::relabel) || side->means(Meaning::widening);
  };
  const bool is_equality = condition->means(Meaning::equal) || condition->means(Meaning::not_equal);
  if (!is_comparison(condition->meaning()) || wrapping_twin(*condition)) return std::nullopt;
  if (is_equality && std::ranges::all_of(condition->arguments, is_plain)) return std::nullopt;
  Ranges ranges = ranges_that_pass(condition);
  return ranges.columns.empty() ? std::nullopt : std::optional(std::move(ranges));
}

double of_condition(const ExprPtr& condition, const EstimateOf& column, double rows) {
  if (condition->is_constant()) return condition->value.as_bool() ? 1 : 0;
  // Its twin has gone ahead, and left it nothing to drop.
  if (wrapping_twin(*condition)) return 1;
  const auto operand = [&](std::size_t index) { return estimate_of(*condition->arguments[index], column, rows); };
  const auto part = [&](std::size_t index) {
    return selectivity(conjuncts_of(condition->arguments[index]), column, rows);
  };
  const auto of_equal = [&] {
    return (1 - operand(0).null_share) * (1 - operand(1).null_share) /
           std::max(operand(0).distinct, operand(1).distinct);
  };
  switch (condition->meaning()) {
    case Meaning::equal:
    case Meaning::same:
      return of_equal();
    case Meaning::not_equal:
      return 1 - of_equal();
    case Meaning::in_list:
      return std::min(static_cast<double>(condition->function->constants.size()) / operand(0).distinct, 1.0);
    case Meaning::covers_point:
    case Meaning::within_distance:
      // As for a foreign key: each position of the side that has more is taken to meet one place of the other.
      return std::min(1 / std::min(operand(0).distinct, operand(2).distinct), of_a_function);
    case Meaning::is_null:
      return std::max(operand(0).null_share, 0.01);
    case Meaning::is_true:
      return part(0);
    case Meaning::negation:
      return 1 - part(0);
    case Meaning::disjunction:
      return 1 - (1 - part(0)) * (1 - part(1));
    default:
      return condition->is_column()                                        ? 0.5
             : is_comparison(condition->meaning()) || !condition->type.sql ? of_a_bound
                                                                           : of_a_function;
  }
}

}  // namespace

std::optional<double> as_double(const Value& value, Kind kind) {
  if (value.is_number()) return value.as_number().to_double();
  if (kind == Kind::int128 && !value.is_null()) return static_cast<double>(unbox_int128(value));
  return std::nullopt;
}

ColumnEstimate estimate_of(const Expr& expr, const EstimateOf& column, double rows) {
  if (expr.is_column()) return column(expr.column);
  if (expr.is_constant()) {
    const std::optional<double> number = as_double(expr.value, expr.type.kind);
    return {1, expr.value.is_null() ? 1.0 : 0.0, number, number};
  }
  if (expr.means(Meaning::relabel)) return estimate_of(*expr.arguments[0], column, rows);
  if (expr.type.kind == Kind::boolean) return {2};
  ColumnEstimate estimate{expr.is_random ? rows : 1};
  for (const ExprPtr& argument : expr.arguments | std::views::take(most_parts_estimated))
    estimate.distinct *= estimate_of(*argument, column, rows).distinct;
  estimate.distinct = std::min(estimate.distinct, rows);
  return estimate;
}

double selectivity(const Conditions& conditions, const EstimateOf& column, double rows) {
  double share = 1;
  std::vector<Ranges> bounds;
  for (const ExprPtr& condition : conditions) {
    if (std::optional<Ranges> ranges = bounds_in(condition)) {
      bounds.push_back(*std::move(ranges));
    } else {
      share *= of_condition(condition, column, rows);
    }
  }
  // The two ends of a range are far from independent.
  for (const auto& [id, values] : Ranges::in_all(std::move(bounds)).columns) share *= share_in(values, column(id));
  return share;
}

ColumnEstimate narrowed(ColumnEstimate estimate, ColumnId id, const Conditions& conditions, double rows, double share) {
  Conditions own;
  std::ranges::copy_if(conditions, std::back_inserter(own),
                       [&](const ExprPtr& condition) { return reads_only(*condition, {id}); });
  const double own_share = std::max(selectivity(own, [&](ColumnId) { return estimate; }, rows), 1 / rows);
  estimate.distinct = distinct_in_share(estimate.distinct * own_share, rows * own_share, share / own_share);
  const Ranges ranges = ranges_that_pass(all_of(own));
  const auto values = ranges.columns.find(id);
  return values == ranges.columns.end() ? estimate : within(estimate, values->second);
}

ColumnEstimate within(ColumnEstimate estimate, const ValueSet& values) {
  if (!values.has_null()) estimate.null_share = 0;
  if (values.intervals().empty()) return estimate;
  const Interval hull = values.hull();
  if (const auto least = number_in(hull.low)) estimate.least = std::max(*least, estimate.least.value_or(*least));
  if (const auto greatest = number_in(hull.high))
    estimate.greatest = std::min(*greatest, estimate.greatest.value_or(*greatest));
  return estimate;
}

double share_in(const ValueSet& values, const ColumnEstimate& column) {
  const double of_null = values.has_null() ? std::max(column.null_share, 0.01) : 0;
  return std::min(share_of_values(values, column) * (1 - column.null_share) + of_null, 1.0);
}

double distinct_in_share(double distinct, double rows, double share) {
  if (share >= 1 || distinct <= 1) return distinct;
  return distinct * -std::expm1(std::max(rows / distinct, 1.0) * std::log1p(-share));
}

double key_selectivity(const std::vector<KeyEstimate>& keys, double left_rows, double right_rows) {
  double most = 1;
  double combined = 1;
  for (const KeyEstimate& key : keys) {
    const double values = std::max(key.left_distinct, key.right_distinct);
    most = std::max(most, values);
    combined *= values;
  }
  return 1 / std::max(most, std::min({combined, left_rows, right_rows}));
}

double rows_for_each_left(op::Join::Kind kind, const std::vector<KeyEstimate>& keys, double left_rows,
                          double right_rows, double residual) {
  using enum op::Join::Kind;
  const double partners = right_rows * key_selectivity(keys, left_rows, right_rows) * residual;
  double matched = std::min(partners, 1.0);
  for (const KeyEstimate& key : keys) matched = std::min(matched, key.right_distinct / key.left_distinct);
  switch (kind) {
    case inner:
      return partners;
    case left:
      return partners + 1 - matched;
    case right:
      return std::max(partners, right_rows / left_rows);
    case full:
      return std::max(partners, right_rows / left_rows) + 1 - matched;
    case left_semi:
      return matched;
    case left_anti:
      // Nobody asks for the rows without a partner unless there are some.
      return std::max(1 - matched, 0.2);
    default:
      return 1;
  }
}

}  // namespace galley
