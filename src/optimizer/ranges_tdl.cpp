#include "optimizer/ranges_tdl.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "data/value_text.h"
#include "eval/evaluator.h"
#include "functions/operators.h"
#include "functions/sql_casts.h"
#include "functions/sql_logic.h"
#include "functions/text_operators.h"
#include "optimizer/ranges_text.h"
#include "plan/builder.h"

namespace galley {
namespace {

constexpr std::pair<Meaning, kernels::Order> orders[] = {{Meaning::less, kernels::Order::less},
                                                         {Meaning::less_or_equal, kernels::Order::less_or_equal},
                                                         {Meaning::greater, kernels::Order::greater},
                                                         {Meaning::greater_or_equal, kernels::Order::greater_or_equal}};

Meaning comparison_in(const Expr& call) {
  if (call.arguments.size() != 2) return Meaning::other;
  const Kind kind = call.arguments[0]->type.kind;
  if (call.calls(kernels::equal(kind))) return Meaning::equal;
  for (const auto& [meaning, order] : orders) {
    if (call.calls(kernels::compare(order, kind))) return meaning;
  }
  return Meaning::other;
}

ExprPtr compared(Meaning meaning, const ExprPtr& a, const ExprPtr& b) {
  if (meaning == Meaning::equal) return call(kernels::equal(a->type.kind), {a, b});
  const kernels::Order order = std::ranges::find(orders, meaning, &std::pair<Meaning, kernels::Order>::first)->second;
  return call(kernels::compare(order, a->type.kind), {a, b});
}

/// The argument of a call of this function. Null for anything else, which may be null itself.
ExprPtr inside(const ExprPtr& expr, const FunctionPtr& function) {
  return expr && expr->calls(function) ? expr->arguments[0] : nullptr;
}

/// What was widened to Number or Any, or a constant in its own kind. Otherwise the value itself.
ExprPtr narrowest(const ExprPtr& value) {
  if (value->is_constant()) return constant(value->value);
  if (value->arguments.size() != 1 || value->type.sql) return value;
  const Kind kind = value->arguments[0]->type.kind;
  const bool is_wide = value->type.kind == Kind::any || (value->type.kind == Kind::number && is_numeric(kind));
  return is_wide && value->calls(kernels::widen(kind, value->type.kind)) ? narrowest(value->arguments[0]) : value;
}

bool is_settled_number(const ExprPtr& value) {
  return is_numeric(value->type.kind) && value->type.kind != Kind::number;
}

class ChainKernel final : public Kernel {
 public:
  ChainKernel(const ExprPtr& chain, const Column& input) : chain_(chain, places_by_id({input})) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    return chain_.run({.rows = rows, .columns = {arguments[0]}});
  }
  Value apply(Operands arguments, Random& /*random*/) override { return chain_.call({&arguments[0], 1}); }

 private:
  Evaluator chain_;
};

ExprPtr with_start(const ExprPtr& chain, const ExprPtr& start, const ExprPtr& other) {
  return chain == start ? other : with_arguments(*chain, {with_start(chain->arguments[0], start, other)});
}

/// Conversions of `start` that rise together, though not each by itself, as one call.
ExprPtr rising_chain(const ExprPtr& chain, const ExprPtr& start, bool fails_for_null) {
  const Column input = new_column("input", start->type);
  const ExprPtr body = with_start(chain, start, reference(input));
  return call(std::make_shared<const Function>(
                  Function{.effect = fails_for_null ? Effect::may_fail : Effect::none,
                           .parameters = {{start->type.kind, fails_for_null}},
                           .result = {chain->type.kind, false},
                           .make_kernel = [body, input] { return std::make_unique<ChainKernel>(body, input); },
                           .bounds = {ResultBounds::Trend::rising}}),
              {start});
}

/// A number of any numeric kind as an Integer, a Long or a Double.
ExprPtr converted(const ExprPtr& given, Kind kind) {
  ExprPtr number = narrowest(given);
  if (number->is_constant() && number->value.is_null()) return constant(Value(), kind);
  if (number->type.kind == kind) return number;
  ExprPtr cast = call(kernels::cast(number->type.kind, kind), {number});
  if (number->is_constant()) return constant(evaluate(cast), kind);

  // The argument of a function.
  if (const ExprPtr boxed = inside(number, kernels::required_number(true))) {
    const ExprPtr start = narrowest(boxed);
    const bool wraps = start->type.kind == Kind::int64 && kind == Kind::int32;
    if (is_settled_number(start) && !wraps) return rising_chain(cast, start, true);
  }
  // A DECIMAL, which acts as its text.
  const ExprPtr text = inside(number, kernels::number(Kind::string));
  if (kind == Kind::float64 && text && text->arguments.size() == 1) {
    const SqlType type = text->arguments[0]->type.sql;
    if (type && type.is(SqlType::Id::decimal) && text->calls(kernels::sql_cast(type, SqlType::Id::string))) {
      return rising_chain(cast, text->arguments[0], false);
    }
  }
  return cast;
}

/// Two integers compare exactly, and all else as Doubles, which is the same if one of the two is small. Null if only
/// the rows can tell.
ExprPtr comparison_of_numbers(Meaning meaning, const ExprPtr& a, const ExprPtr& b) {
  const auto is_integer = [](const ExprPtr& side) { return side->type.kind <= Kind::int64; };
  const auto needs_doubles = [](const ExprPtr& side) {
    if (!side->is_constant()) return side->type.kind == Kind::float64;
    return side->value.tag() != Value::Tag::int64 || std::abs(side->value.as_number().to_double()) < 0x1p53;
  };
  const bool are_integers = is_integer(a) && is_integer(b);
  if (!are_integers && !needs_doubles(a) && !needs_doubles(b)) return nullptr;
  const Kind kind = are_integers ? Kind::int64 : Kind::float64;
  return compared(meaning, converted(a, kind), converted(b, kind));
}

/// Of boxed operands, where the left one says how they are compared. Null if that could fail.
ExprPtr equality(const ExprPtr& left, const ExprPtr& right) {
  if (!right->is_constant() || right->value.is_null()) return nullptr;
  if (is_numeric(left->type.kind)) {
    const std::optional<Number> number = number_of(right->value);
    return number ? comparison_of_numbers(Meaning::equal, left, constant(Value(*number))) : nullptr;
  }
  // A text is the same as no other sort of value.
  return left->type.kind == Kind::string && !right->value.is_string() ? call(kernels::sql_in(Kind::string, {}), {left})
                                                                      : nullptr;
}

/// TDL's IN finds only values of the same type, and NULL too. Null if SQL's would find others.
ExprPtr membership(const ExprPtr& value, const Value& list) {
  const Kind kind = value->type.kind;
  if (kind == Kind::number || kind == Kind::any) return nullptr;
  std::vector<Value> members;
  for (const Value& member : elements_of(list)) {
    if (kind_of(member.tag()) != kind) continue;
    if (kind == Kind::float64 && member.as_double() == 0) return nullptr;
    members.push_back(member);
  }
  const ExprPtr found = call(kernels::sql_is_true(), {call(kernels::sql_in(kind, std::move(members)), {value})});
  return std::ranges::any_of(elements_of(list), &Value::is_null) ? any_of({found, is_null(value)}) : found;
}

/// With a pattern that compiles, all that is left to fail is the limit on backtracking.
ExprPtr like(const ExprPtr& text, const ExprPtr& pattern) {
  evaluate(call(like_operator(), {constant(Value("")), pattern}));
  Function test = *like_operator();
  test.effect = Effect::none;
  ExprPtr matches = call(std::make_shared<const Function>(test), {text, pattern});
  const std::string prefix = prefix_of_regex(pattern->value.as_string());
  if (prefix.empty()) return matches;
  test.meaning = Meaning::starts_with;
  return all_of(
      {call(std::make_shared<const Function>(test), {text, constant(Value(std::string_view(prefix)))}), matches});
}

/// Null if it is as plain as it gets. Its arguments are.
ExprPtr plain_call(const ExprPtr& expr) {
  const Conditions& arguments = expr->arguments;
  if (!expr->is_random && std::ranges::all_of(arguments, &Expr::is_constant)) {
    return constant(evaluate(expr), expr->type);
  }
  if (expr->type.sql || arguments.empty()) return nullptr;
  const Kind kind = arguments[0]->type.kind;
  if (kind == Kind::number && is_settled_number(expr) && expr->calls(kernels::cast(kind, expr->type.kind))) {
    return converted(arguments[0], expr->type.kind);
  }
  if (expr->calls(kernels::between())) {
    const auto is_known = [](const ExprPtr& bound) { return !bound->value.is_null(); };
    if (!is_known(arguments[1]) || !is_known(arguments[2])) return nullptr;
    return all_of({compared(Meaning::greater_or_equal, arguments[0], arguments[1]),
                   compared(Meaning::less_or_equal, arguments[0], arguments[2])});
  }
  if (expr->calls(kernels::member_of())) {
    return arguments[1]->is_constant() ? membership(narrowest(arguments[0]), arguments[1]->value) : nullptr;
  }
  if (expr->calls(like_operator())) return arguments[1]->value.is_string() ? like(arguments[0], arguments[1]) : nullptr;
  const Meaning comparison = comparison_in(*expr);
  if (comparison == Meaning::other || (kind != Kind::number && kind != Kind::any)) return nullptr;
  const ExprPtr left = narrowest(arguments[0]);
  const ExprPtr right = narrowest(arguments[1]);
  return kind == Kind::any ? equality(left, right) : comparison_of_numbers(comparison, left, right);
}

}  // namespace

ExprPtr plain_form(const ExprPtr& expr) {
  try {
    return rewrite(expr, [](const ExprPtr& part) {
      try {
        const ExprPtr plain = part->is_call() ? plain_call(part) : nullptr;
        return plain ? plain : part;
      } catch (const Error&) {
        // A constant must fail only if a row gets that far.
        return part;
      }
    });
  } catch (const Error&) {
    // It has grown too deep.
    return expr;
  }
}

Meaning meaning_in_either_language(const Expr& expr) {
  if (!expr.means(Meaning::other) || expr.type.sql || expr.arguments.empty()) return expr.meaning();
  const Kind kind = expr.arguments[0]->type.kind;
  if (expr.calls(kernels::logical_not())) return Meaning::negation;
  if (expr.calls(kernels::is_null(kind))) return Meaning::is_null;
  if (expr.calls(kernels::otherwise(kind))) return Meaning::fallback;
  return comparison_in(expr);
}

}  // namespace galley
