#include "optimizer/ranges_comparison.h"

#include <algorithm>

#include "data/ordering.h"
#include "optimizer/conditions.h"
#include "optimizer/ranges_monotone.h"
#include "optimizer/ranges_tdl.h"

namespace galley {
namespace {

ValueSet every_value() { return ValueSet({Interval()}); }

/// A declared bound, in the cells of the result. NULL if it has none.
Value as_cell(const Value& bound, Kind kind) {
  if (kind == Kind::any || kind == Kind::number) return {};
  if (kind_of(bound.tag()) == (kind == Kind::int128 ? Kind::string : kind)) return bound;
  if (bound.tag() != Value::Tag::int32) return {};
  if (kind == Kind::int64) return Value(std::int64_t{bound.as_int()});
  return kind == Kind::float64 ? Value(static_cast<double>(bound.as_int())) : Value();
}

/// The x that some y within the bounds makes `x comparison y` hold for.
ValueSet satisfying(Meaning comparison, const Interval& bounds) {
  switch (comparison) {
    case Meaning::equal:
      return ValueSet({bounds});
    case Meaning::not_equal:
      return bounds.is_point() ? (~ValueSet({bounds})).with_null(false) : every_value();
    case Meaning::less:
    case Meaning::less_or_equal:
      return ValueSet({{.high = bounds.high, .has_high = comparison == Meaning::less_or_equal}});
    default:
      return ValueSet({{.low = bounds.low, .has_low = comparison == Meaning::greater_or_equal}});
  }
}

ValueSet values_that_are_same(const Expr& other, Outcomes wanted) {
  if (!other.is_constant()) {
    return wanted.is_false ? ValueSet::all() : wanted.is_true ? ValueSet({bounds_of(other)}, true) : ValueSet();
  }
  const ValueSet same = other.value.is_null() ? ValueSet({}, true) : ValueSet({bounds_of(other)});
  return (wanted.is_true ? same : ValueSet()) | (wanted.is_false ? ~same : ValueSet());
}

}  // namespace

Outcomes Outcomes::in(const ValueSet& values) {
  return {values.contains(Value(true)), values.contains(Value(false)), values.has_null()};
}

ValueSet Outcomes::values() const {
  if (is_true == is_false) return (is_true ? every_value() : ValueSet()).with_null(is_null);
  return ValueSet({{Value(is_true), Value(is_true)}}, is_null);
}

Interval bounds_of(const Expr& expr) {
  if (expr.is_column() || expr.type.kind == Kind::any || expr.type.kind == Kind::number) return {};
  if (expr.is_constant()) return {normalized(expr.value), normalized(expr.value)};
  const Meaning meaning = meaning_in_either_language(expr);
  if (meaning == Meaning::relabel) return bounds_of(*expr.arguments[0]);
  if (meaning == Meaning::choice || meaning == Meaning::fallback) {
    std::vector<Interval> branches;
    for (const ExprPtr& branch : std::span(expr.arguments).last(2)) {
      if (!branch->is_constant() || !branch->value.is_null()) branches.push_back(bounds_of(*branch));
    }
    const ValueSet values(std::move(branches));
    return values.is_empty() ? Interval() : values.hull();
  }
  const ResultBounds& declared = expr.function->bounds;
  Interval bounds{as_cell(declared.least, expr.type.kind), as_cell(declared.greatest, expr.type.kind)};
  const bool has_trend = declared.trend != ResultBounds::Trend::none || meaning == Meaning::widening;
  if (!has_trend || declared.argument >= expr.arguments.size()) return bounds;
  const Interval arguments = bounds_of(*expr.arguments[declared.argument]);
  const std::optional<Monotone> monotone = is_bounded(arguments) ? Monotone::of(expr) : std::nullopt;
  const ValueSet results = ValueSet({bounds}) & ValueSet({monotone ? monotone->results_for(arguments) : Interval()});
  return results.is_empty() ? bounds : results.hull();
}

ValueSet values_compared(Meaning comparison, const Expr& other, Outcomes wanted, bool nan_is_unordered) {
  if (comparison == Meaning::same) return values_that_are_same(other, wanted);
  const bool is_null = other.is_constant() && other.value.is_null();
  if (wanted.is_null && (is_null || !other.is_constant())) return ValueSet::all();
  if (is_null) return {};
  const Interval bounds = bounds_of(other);
  ValueSet passing = satisfying(comparison, bounds);
  ValueSet failing = satisfying(opposite(comparison), bounds);
  if (nan_is_unordered) {
    const Value nan(std::numeric_limits<double>::quiet_NaN());
    const ValueSet only_nan({{.low = nan}});
    const bool may_meet_nan = ValueSet({bounds}).contains(nan);
    passing = may_meet_nan && other.is_constant() ? ValueSet() : passing & ~only_nan;
    failing = may_meet_nan ? every_value() : failing | only_nan;
  }
  return ((wanted.is_true ? passing : ValueSet()) | (wanted.is_false ? failing : ValueSet())).with_null(wanted.is_null);
}

}  // namespace galley
