// Carries a set of wanted values from the top of an expression down to its columns. No set is ever complemented on the
// way up, so one that only covers stays sound under NOT.
#include "optimizer/ranges.h"

#include <algorithm>

#include "functions/operators.h"
#include "optimizer/conditions.h"
#include "optimizer/ranges_comparison.h"
#include "optimizer/ranges_tdl.h"
#include "optimizer/ranges_text.h"

namespace galley {
namespace {

constexpr Outcomes only_true{.is_true = true};
constexpr Outcomes only_false{.is_false = true};
constexpr Outcomes only_null{.is_null = true};
constexpr Outcomes not_true{.is_false = true, .is_null = true};
constexpr Outcomes not_false{.is_true = true, .is_null = true};
constexpr Outcomes not_null{.is_true = true, .is_false = true};

Ranges both(Ranges a, Ranges b) { return Ranges::in_all({std::move(a), std::move(b)}); }
Ranges either(Ranges a, Ranges b) { return Ranges::in_any({std::move(a), std::move(b)}); }

Ranges covering(Ranges ranges, bool is_exact = false) {
  ranges.is_exact &= is_exact || ranges.is_empty;
  return ranges;
}

bool has_ranges(Type type) {
  return type.kind != Kind::any && type.kind != Kind::number && type.sql != SqlType::Id::geometry;
}

/// Whether the set tells no two values apart, but for NULL.
bool asks_only_for_null(const ValueSet& values) { return values.intervals().empty() || values.has_every_value(); }

/// The set in cells that the column can have: no 1000 for a TINYINT, and only floats for a FLOAT.
Ranges of_column(const Expr& column, const ValueSet& values) {
  using enum SqlType::Id;
  const SqlType type = column.type.sql;
  if (asks_only_for_null(values)) return Ranges::of(column.column, values);
  if (!has_ranges(column.type)) return Ranges::unknown();
  if (column.type.kind == Kind::boolean) return Ranges::of(column.column, Outcomes::in(values).values());
  if (type != tinyint && type != smallint && type != real && !(type && type.is(decimal))) {
    return Ranges::of(column.column, values);
  }
  const auto same = [](const Value& cell) { return std::optional(cell); };
  return Ranges::of(column.column, Monotone::of(column.type, same)->arguments_for(values)->values);
}

/// The operands of a chain of one connective. TDL's OR cannot be regrouped, so it is taken apart only on the left.
void add_operands(const Expr& expr, const FunctionPtr& connective, std::vector<const Expr*>& operands) {
  if (!expr.calls(connective)) return operands.push_back(&expr);
  add_operands(*expr.arguments[0], connective, operands);
  if (expr.calls(kernels::logical_or())) return operands.push_back(expr.arguments[1].get());
  add_operands(*expr.arguments[1], connective, operands);
}

class Deriver {
 public:
  /// Of the rows for which the expression does not fail.
  Ranges where(const Expr& expr, const ValueSet& values) {
    if (expr.is_column()) return of_column(expr, values);
    if (values.is_empty()) return Ranges::none();
    if (values.is_all()) return {};
    if (expr.is_constant()) return values.contains(expr.value) ? Ranges() : Ranges::none();
    const Conditions& arguments = expr.arguments;
    const Meaning meaning = meaning_in_either_language(expr);
    if (meaning == Meaning::relabel) return where(*arguments[0], values);
    if (meaning == Meaning::choice) {
      return either(both(where(*arguments[0], only_true), where(*arguments[1], values)),
                    both(where(*arguments[0], not_true), where(*arguments[2], values)));
    }
    if (meaning == Meaning::fallback) return of_fallback(*arguments[0], *arguments[1], values);
    return expr.type.kind == Kind::boolean ? where(expr, Outcomes::in(values)) : of_function(expr, values);
  }

  Ranges where(const Expr& condition, Outcomes wanted) {
    const Meaning meaning = meaning_in_either_language(condition);
    if (!condition.is_call() || meaning == Meaning::relabel) return where(condition, wanted.values());
    if (wanted == Outcomes{}) return Ranges::none();
    if (wanted == Outcomes{true, true, true}) return {};
    // A condition can be asked about twice by each of those around it.
    if (condition.depth <= 3) return of_condition(condition, meaning, wanted);
    const auto key = std::pair(&condition, wanted);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    return known_.emplace(key, of_condition(condition, meaning, wanted)).first->second;
  }

  /// Covers the rows for which it fails.
  Ranges failing(const Expr& expr) {
    if (!expr.may_fail) return Ranges::none();
    const Conditions& arguments = expr.arguments;
    if (expr.means(Meaning::conjunction) && arguments[1]->may_fail) {
      return either(failing(*arguments[0]), both(where(*arguments[0], not_false), failing(*arguments[1])));
    }
    std::vector<Ranges> causes;
    const bool goes_by_bounds =
        is_comparison(meaning_in_either_language(expr)) && std::ranges::none_of(arguments, &Expr::is_constant);
    for (const ExprPtr& argument : arguments) {
      if (!goes_by_bounds || !is_bounded(bounds_of(*argument))) causes.push_back(failing(*argument));
    }
    if (expr.function->effect == Effect::may_fail || expr.function->effect == Effect::mutates) {
      const std::optional<Monotone> monotone = Monotone::of(expr);
      causes.push_back(monotone ? where(moving_argument(expr), monotone->failing()) : Ranges::unknown());
    }
    return Ranges::in_any(std::move(causes));
  }

 private:
  using Operands = std::span<const Expr* const>;

  static const Expr& moving_argument(const Expr& call) { return *call.arguments[call.function->bounds.argument]; }

  Ranges through(const Expr& argument, const std::optional<Monotone::Arguments>& found) {
    return found ? covering(where(argument, found->values), found->is_exact) : Ranges::unknown();
  }

  Ranges of_function(const Expr& call, const ValueSet& values) {
    const bool passes_null_on =
        call.arguments.size() == 1 && !call.function->result.nullable && !call.function->parameter(0).takes_null;
    if (passes_null_on && asks_only_for_null(values)) return where(*call.arguments[0], values);
    if (const std::optional<Monotone> monotone = Monotone::of(call)) {
      return through(moving_argument(call), monotone->arguments_for(values));
    }
    if (const auto moments = moments_with_text(call, values)) return through(*call.arguments[0], moments);
    return values.has_null() || values.overlaps(bounds_of(call)) ? Ranges::unknown() : Ranges::none();
  }

  Ranges of_fallback(const Expr& value, const Expr& fallback, const ValueSet& values) {
    if (fallback.is_constant()) return where(value, values.with_null(values.contains(fallback.value)));
    return either(where(value, values.with_null(false)),
                  both(where(value, ValueSet({}, true)), where(fallback, values)));
  }

  Ranges of_condition(const Expr& condition, Meaning meaning, Outcomes wanted) {
    if (is_comparison(meaning) || meaning == Meaning::same) return of_comparison(condition, meaning, wanted);
    if (condition.calls(kernels::logical_and()) || condition.calls(kernels::logical_or())) {
      return of_tdl_connective(condition, wanted);
    }
    const auto first = [&] -> const Expr& { return *condition.arguments[0]; };
    switch (meaning) {
      case Meaning::conjunction:
      case Meaning::disjunction:
        return of_sql_connective(condition, wanted);
      case Meaning::negation:
        return where(first(), Outcomes{wanted.is_false, wanted.is_true, wanted.is_null});
      case Meaning::is_true:
        return where(first(), Outcomes{wanted.is_true, wanted.is_false, wanted.is_false});
      case Meaning::is_null:
        return where(first(), ValueSet(std::vector<Interval>(wanted.is_false), wanted.is_true));
      case Meaning::in_list:
        return of_list(first(), condition.function->constants, wanted);
      case Meaning::like:
      case Meaning::starts_with:
        return of_text_test(condition, wanted);
      case Meaning::choice:
      case Meaning::fallback:
        return where(condition, wanted.values());
      default:
        return of_function(condition, wanted.values());
    }
  }

  Ranges of_comparison(const Expr& comparison, Meaning meaning, Outcomes wanted) {
    const Expr& left = *comparison.arguments[0];
    const Expr& right = *comparison.arguments[1];
    if (!has_ranges(left.type)) return Ranges::unknown();
    const bool nan_is_unordered = !comparison.type.sql && left.type.kind == Kind::float64;
    const auto of_side = [&](const Expr& side, Meaning as, const Expr& other) {
      if (!other.is_constant() && !is_bounded(bounds_of(other))) return Ranges::unknown();
      return covering(where(side, values_compared(as, other, wanted, nan_is_unordered)), other.is_constant());
    };
    if (right.is_constant()) return of_side(left, meaning, right);
    if (left.is_constant()) return of_side(right, mirrored(meaning), left);
    return both(of_side(left, meaning, right), of_side(right, mirrored(meaning), left));
  }

  Ranges of_list(const Expr& value, const std::vector<Value>& list, Outcomes wanted) {
    if (!has_ranges(value.type)) return Ranges::unknown();
    const ValueSet members = ValueSet::of(list);
    const bool wants_others = members.has_null() ? wanted.is_null : wanted.is_false;
    const ValueSet values = (wanted.is_true ? members : ValueSet()) | (wants_others ? ~members : ValueSet());
    return where(value, values.with_null(wanted.is_null));
  }

  Ranges of_text_test(const Expr& test, Outcomes wanted) {
    std::optional<Monotone::Arguments> texts = texts_that_pass(test);
    if (!texts || (wanted.is_false && !texts->is_exact)) return Ranges::unknown();
    const ValueSet& passing = texts->values;
    texts->values =
        ((wanted.is_true ? passing : ValueSet()) | (wanted.is_false ? ~passing : ValueSet())).with_null(wanted.is_null);
    return through(*test.arguments[0], texts);
  }

  std::vector<Ranges> of_each(Operands operands, Outcomes wanted) {
    std::vector<Ranges> parts;
    parts.reserve(operands.size());
    for (const Expr* const operand : operands) parts.push_back(where(*operand, wanted));
    return parts;
  }
  Ranges all(Operands operands, Outcomes wanted) { return Ranges::in_all(of_each(operands, wanted)); }
  Ranges any(Operands operands, Outcomes wanted) { return Ranges::in_any(of_each(operands, wanted)); }

  // With FALSE < NULL < TRUE, AND is the least of its operands and OR the greatest.
  Ranges of_sql_connective(const Expr& connective, Outcomes wanted) {
    if (wanted == only_null) return both(where(connective, not_true), where(connective, not_false));
    if (wanted == not_null) return either(where(connective, only_true), where(connective, only_false));
    std::vector<const Expr*> operands;
    add_operands(connective, connective.function, operands);
    return connective.means(Meaning::conjunction) == wanted.is_true ? all(operands, wanted) : any(operands, wanted);
  }

  // AND is NULL if any operand is, and OR if its first is.
  Ranges of_tdl_connective(const Expr& connective, Outcomes wanted) {
    std::vector<const Expr*> operands;
    add_operands(connective, connective.function, operands);
    const bool is_and = connective.calls(kernels::logical_and());
    if (is_and && wanted == not_true) return any(operands, wanted);
    const Operands strict = Operands(operands).first(is_and ? operands.size() : 1);
    std::vector<Ranges> ways;
    if (wanted.is_true) {
      ways.push_back(is_and ? all(operands, only_true) : both(all(strict, not_null), any(operands, only_true)));
    }
    if (wanted.is_false)
      ways.push_back(both(all(strict, not_null), is_and ? any(operands, only_false) : all(operands, not_true)));
    if (wanted.is_null) ways.push_back(any(strict, only_null));
    return Ranges::in_any(std::move(ways));
  }

  std::map<std::pair<const Expr*, Outcomes>, Ranges> known_;
};

}  // namespace

Ranges ranges_where(const ExprPtr& expr, const ValueSet& values) {
  if (expr->is_random) return Ranges::unknown();
  const ExprPtr plain = plain_form(expr);
  Deriver deriver;
  Ranges ranges = either(deriver.where(*plain, values), deriver.failing(*plain));
  ranges.is_exact &= !plain->may_fail;
  return ranges;
}

Ranges ranges_of(const ExprPtr& condition) { return ranges_where(condition, only_true.values()); }

Ranges ranges_that_pass(const ExprPtr& condition) {
  return condition->is_random ? Ranges::unknown() : Deriver().where(*plain_form(condition), only_true);
}

}  // namespace galley
