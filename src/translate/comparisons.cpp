#include <algorithm>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/nanoseconds.h"
#include "translate/numbers.h"
#include "translate/operators.h"

// Comparisons, BETWEEN and IN. In Spark NaN equals itself and exceeds all else; in Impala it passes only `<>`.
namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

Value predicate(std::string_view operation, std::vector<Value> operands) {
  const bool never_null = operation == "<=>" || std::ranges::none_of(operands, &Value::may_be_null);
  sql::Expr expr{.form = Form::operation, .text = std::string(operation)};
  for (Value& operand : operands) expr.args.push_back(std::move(operand.expr));
  return Value(std::move(expr), Kind::boolean).never_null(never_null);
}

bool is_exact_number(const Value& value) { return value.type.is_integer() || value.type.is(Kind::decimal); }

/// Impala compares such numbers digit by digit. Spark needs a DECIMAL that has both.
bool overflows_together(const Value& a, const Value& b) {
  if (!is_exact_number(a) || !is_exact_number(b) || a.is_null || b.is_null) return false;
  return !share_a_decimal(a, b);
}

/// A number that is too large for the scale of the other is far enough from the half of that for a DOUBLE.
Value compare_wide(const Context& context, std::string_view operation, const Value& left, const Value& right) {
  const Type fine = Type::decimal(max_precision, std::max(left.type.scale, right.type.scale));
  const std::string_view test = operation == "<=>" ? "=" : operation;
  const Value by_digits =
      predicate(test, values_of(cast_or_null(context, left, fine), cast_or_null(context, right, fine)));
  const auto rough = [&](const Value& number) {
    const Value real = spark_cast(number, Kind::float64);
    return number.type.scale == fine.scale ? spark(Kind::float64, "$1 / 2", real) : real;
  };
  const Value roughly = predicate(operation, values_of(rough(left), rough(right)));
  return spark(Kind::boolean, "coalesce($1, $2)", by_digits, roughly);
}

/// Where their types need more than 38 digits together, Spark 4 rounds off the last, though the values may need fewer.
void keep_last_digits(std::vector<Value>& numbers) {
  int whole_digits = 0;
  int scale = 0;
  for (const Value& number : numbers) {
    const Type held = as_decimal_in_spark(number.held);
    whole_digits = std::max(whole_digits, held.precision - held.scale);
    scale = std::max(scale, held.scale);
  }
  if (whole_digits + scale <= max_precision) return;
  const Value finest = null_of(Type::decimal(max_precision, scale));
  for (Value& number : numbers) {
    if (!share_a_decimal(number, finest)) continue;
    number.type = finest.type;
    number = exact(std::move(number));
  }
}

/// Converts what is to be compared. CHARs lose their padding, and integers and DECIMALs stay as they are.
void make_comparable(Context& context, std::vector<Value>& operands, const Type& type) {
  if (type.is_complex()) context.reject(formatted("a {} cannot be compared", name_of(type)));
  if (type.is(Kind::character)) {
    for (Value& operand : operands)
      operand = spark(Kind::string, "rtrim($1)", operand).never_null(!operand.may_be_null);
    return;
  }
  const auto needs_no_cast = [](const Value& operand) {
    return is_exact_number(operand) || operand.type.is(Kind::null);
  };
  if (!std::ranges::all_of(operands, needs_no_cast)) {
    unify(context, operands, type);
  } else if (context.target.is_4()) {
    keep_last_digits(operands);
  }
}

/// `test`, but false where `suspect` is NaN and `other` is not NULL.
Value unless_nan(Context& context, const Value& test, const Value& suspect, const Value& other, bool ignores_nulls) {
  context.remark("NaN compares as in Impala");
  return other.may_be_null && !ignores_nulls
             ? spark(Kind::boolean, "$1 AND (NOT isnan($2) OR $3 IS NULL)", test, loose(suspect), loose(other))
             : spark(Kind::boolean, "$1 AND NOT isnan($2)", test, loose(suspect));
}

}  // namespace

std::vector<Value> comparable(Context& context, Value left, Value right) {
  std::optional<Type> type = common_type(left.type, right.type, true);
  if (!type) type = common_type(left.type, right.type);
  if (!type) context.reject(formatted("{} and {} cannot be compared", name_of(left.type), name_of(right.type)));
  std::vector<Value> sides = values_of(std::move(left), std::move(right));
  make_comparable(context, sides, *type);
  return sides;
}

Value compare(Context& context, std::string_view operation, Value left, Value right) {
  return evaluating_once(
      context, comparable(context, std::move(left), std::move(right)), [&](std::vector<Value>& both) {
        compare_without_nanoseconds(operation, both);
        if (overflows_together(both[0], both[1])) return compare_wide(context, operation, both[0], both[1]);
        const bool is_ordering = operation == "<" || operation == "<=" || operation == ">" || operation == ">=";
        const std::size_t greater = is_ordering && operation.starts_with('<') ? 1 : 0;
        const Value& suspect = both[greater];
        const Value& other = both[1 - greater];
        if (!suspect.may_be_nan || (!is_ordering && !other.may_be_nan)) return predicate(operation, std::move(both));
        if (operation == "<>")
          return spark(Kind::boolean, "$1 <> $2 OR isnan($1) AND isnan($2)", loose(suspect), loose(other));
        // Two equal values are not NULL, and two that differ give false already.
        if (operation == "=")
          return spark(Kind::boolean, "$1 = $2 AND NOT (isnan($1) AND isnan($2))", loose(suspect), loose(other));
        return unless_nan(context, predicate(operation, both), suspect, other, operation == "<=>");
      });
}

Value between(Context& context, std::vector<Value> subject_and_bounds) {
  std::vector<Value>& all = subject_and_bounds;
  make_comparable(context, all, common_type_of(context, all, "BETWEEN"));
  compare_without_nanoseconds("BETWEEN", all);
  const bool is_plain = !all[1].may_be_nan && !all[2].may_be_nan && !overflows_together(all[0], all[1]) &&
                        !overflows_together(all[0], all[2]);
  if (is_plain) return predicate("BETWEEN", std::move(all));
  return evaluating_once(context, std::move(all), [&](std::vector<Value>& three) {
    return logic(context, "AND",
                 values_of(compare(context, ">=", three[0], three[1]), compare(context, "<=", three[0], three[2])));
  });
}

Value is_in(Context& context, std::vector<Value> subject_and_list) {
  std::vector<Value>& all = subject_and_list;
  const Type type = common_type_of(context, all, "IN");
  make_comparable(context, all, type);
  compare_without_nanoseconds("IN", all);
  const auto needs_care = [&](const Value& item) {
    return (all[0].may_be_nan && item.may_be_nan) || overflows_together(all[0], item);
  };
  if (std::ranges::none_of(std::span(all).subspan(1), needs_care)) return predicate("IN", std::move(all));
  return evaluating_once(context, std::move(all), [&](std::vector<Value>& values) {
    std::vector<Value> tests;
    for (const Value& item : std::span(values).subspan(1)) tests.push_back(compare(context, "=", values[0], item));
    return logic(context, "OR", std::move(tests));
  });
}

}  // namespace galley::translate
