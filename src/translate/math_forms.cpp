#include "translate/math_forms.h"

#include <algorithm>

#include "base/error.h"
#include "translate/operators.h"

namespace galley::translate {

Value null_if_any_argument_is(const Call& call, Value result) {
  std::vector<Value> tests;
  for (const Value& arg : call.args) {
    if (arg.may_be_null) tests.push_back(spark(Kind::boolean, "$1 IS NULL", loose(arg)));
  }
  if (tests.empty()) return result;
  const Value has_null = logic(call.context, "OR", std::move(tests));
  result.expr = spark(result.type, "if($1, NULL, $2)", has_null, loose(result)).expr;
  result.may_be_null = true;
  return result;
}

Value bounded_argument(const Call& call, std::size_t index, std::int64_t low, std::int64_t high,
                       std::string_view what) {
  Value number = call[index];
  const bool may_be_low = number.range.low < low;
  const bool may_be_high = number.range.high > high;
  if (!may_be_low && !may_be_high) return number;
  const std::string message = low == std::numeric_limits<std::int64_t>::min()
                                  ? formatted("{}(): {} must be at most {}", call.name, what, high)
                                  : formatted("{}(): {} must be from {} to {}", call.name, what, low, high);
  if (number.whole()) call.context.reject(message);
  const Value is_outside = may_be_low ? spark(Kind::boolean, "NOT $1 BETWEEN $2 AND $3", number, low, high)
                                      : spark(Kind::boolean, "$1 > $2", number, high);
  number.expr = spark(number.type, "if($1, raise_error($2), $3)", is_outside, message, number).expr;
  number.range = {may_be_low ? low : std::min<long double>(number.range.low, high - 1), static_cast<long double>(high)};
  return number;
}

Value call_on_unified(std::string_view name, std::vector<Value> values, Value any) {
  any.expr = {.form = sql::Expr::Form::call, .text = std::string(name)};
  for (Value& value : values) any.expr.args.push_back(std::move(value.expr));
  return any;
}

}  // namespace galley::translate
