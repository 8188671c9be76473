#include <algorithm>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/math_forms.h"
#include "translate/operators.h"

namespace galley::translate {
namespace {

Value first_known(Context& context, std::string_view name, std::vector<Value> values, const Type& type) {
  if (values.size() == 1) return std::move(values[0]);
  Value any = unify(context, values, type);
  any.may_be_null = std::ranges::all_of(values, &Value::may_be_null);
  return call_on_unified(name, std::move(values), std::move(any));
}

Value coalesce(Call& call) {
  return first_known(call.context, call.name == "isnull" ? "ifnull" : call.name, call.args, call.result);
}

/// The type of `if`. It has the overloads of `coalesce`, which can differ from the type of a CASE.
Type type_of_results(const Call& call, std::span<const Value> results) {
  Type common = common_type_of(call.context, results, formatted("{}()", call.name));
  if (common.is(Kind::unknown)) return common;
  if (common.is_complex()) call.context.reject(formatted("{}() cannot give a {}", call.name, name_of(common)));
  return call_function(call.context, "coalesce", values_of(null_of(results[0].type), null_of(results[1].type))).type;
}

Value either(const Call& call, Value test, Value first, Value second) {
  std::vector<Value> values = values_of(std::move(first), std::move(second));
  Value any = unify(call.context, values, type_of_results(call, values));
  if (const std::optional<std::int64_t> is_true = test.whole(); is_true && any.type.is_integer()) {
    const Value& chosen = values[*is_true != 0 ? 0 : 1];
    any = std::move(any).within(chosen.range.low, chosen.range.high).never_null(!chosen.may_be_null);
  }
  values.insert(values.begin(), condition(call.context, std::move(test), "if()"));
  return call_on_unified("if", std::move(values), std::move(any));
}

Value is_not_null_test(const Value& value) { return spark(Kind::boolean, "$1 IS NOT NULL", loose(value)).never_null(); }

/// Whether Spark's `=` on the two as they are is Impala's.
bool compares_plainly(const Value& a, const Value& b) {
  if (a.type.is_integer() && b.type.is_integer()) return true;
  if (a.type.is(Kind::unknown) || b.type.is(Kind::unknown)) return false;
  if (a.type.is(Kind::character) || a.type.is(Kind::varchar) || (a.may_be_nan && b.may_be_nan)) return false;
  // Spark counts a BIGINT as 20 digits.
  const bool fits = a.type.is_number() && a.type.scale <= max_precision - 20 && b.type.is_integer() &&
                    b.range.is_within(range_of(a.type)) && b.range.is_within(range_of(Kind::smallint));
  return !a.type.is_complex() && (a.type == b.type || fits);
}

Value null_if(const Call& call, const Value& other) {
  Value value = settled(call[0]);
  if (!compares_plainly(value, other) || value.is_null) {
    Value equal = compare(call.context, "=", value, other);
    return either(call, std::move(equal), null_of(Kind::null), std::move(value));
  }
  value.expr = spark(value.type, "nullif($1, $2)", loose(value), loose(settled(other))).expr;
  value.may_be_null = true;
  value.text.reset();
  return value;
}

/// Impala compares the subject with each key by itself, where a CASE brings them all to one type.
Value decode(Call& call) {
  const Value& subject = call[0];
  bool are_alike = true;
  for (std::size_t at = 1; at + 1 < call.size(); at += 2) are_alike = are_alike && compares_plainly(subject, call[at]);
  if (are_alike) return case_value(call.context, call.args, "<=>");
  std::vector<Value> parts(call.args.begin() + 1, call.args.end());
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
    parts[at] = parts[at].is_null ? spark(Kind::boolean, "$1 IS NULL", loose(subject))
                                  : compare(call.context, parts[at].may_be_null ? "<=>" : "=", subject, parts[at]);
  }
  return case_when(call.context, std::move(parts));
}

Value tested(const Call& call, Template form) { return call.spark(form).never_null(); }

/// A DATE is taken as a TIMESTAMP, which an early one cannot be.
Value null_test(Call& call) {
  const Value value = call[0].type.is(Kind::date) ? convert(call.context, call[0], Kind::timestamp) : call[0];
  return call.name == "nullvalue" ? spark(Kind::boolean, "$1 IS NULL", loose(value)).never_null()
                                  : is_not_null_test(value);
}

constexpr Function conditional_family[] = {
    {"if", "(ANY, ANY, ANY) -> ANY", [](Call& call) { return either(call, call[0], call[1], call[2]); }, "The same.",
     Function::Use::scalar},
    {"nvl2", "(ANY, ANY, ANY) -> ANY",
     [](Call& call) { return either(call, is_not_null_test(call[0]), call[1], call[2]); }, "`if(x IS NOT NULL, a, b)`.",
     Function::Use::scalar},
    {"isnull ifnull nvl", "(T, T) -> T", coalesce, "`ifnull` or `nvl`.", Function::Use::scalar},
    {"coalesce", "(T...) -> T", coalesce, "The same.", Function::Use::scalar},
    {"zeroifnull", "(N) -> N",
     [](Call& call) {
       Value zero = literal(0);
       zero.type = call.result;
       // In ANSI mode, Spark makes a DOUBLE of a FLOAT and an INT.
       if (call.result.is(Kind::float32)) zero = exact(std::move(zero));
       return first_known(call.context, "coalesce", values_of(call[0], std::move(zero)), call.result);
     },
     "`coalesce(x, 0)`.", Function::Use::scalar},
    {"nullifzero", "(N) -> N", [](Call& call) { return null_if(call, literal(0)); }, "`nullif(x, 0)`."},
    {"nullif", "(ANY, ANY) -> ANY", [](Call& call) { return null_if(call, call[1]); },
     "The same, or an `if` where the comparison needs care.", Function::Use::scalar},
    {"decode", "(ANY, ANY, ANY...) -> ANY", decode, "A CASE, in which NULL matches NULL.", Function::Use::scalar},
    {"istrue", "(BOOLEAN) -> BOOLEAN", [](Call& call) { return tested(call, "$1 IS TRUE"); }, "`IS TRUE`.",
     Function::Use::scalar},
    {"isnottrue", "(BOOLEAN) -> BOOLEAN", [](Call& call) { return tested(call, "$1 IS NOT TRUE"); }, "`IS NOT TRUE`.",
     Function::Use::scalar},
    {"isfalse", "(BOOLEAN) -> BOOLEAN", [](Call& call) { return tested(call, "$1 IS FALSE"); }, "`IS FALSE`.",
     Function::Use::scalar},
    {"isnotfalse", "(BOOLEAN) -> BOOLEAN", [](Call& call) { return tested(call, "$1 IS NOT FALSE"); },
     "`IS NOT FALSE`.", Function::Use::scalar},
    {"nullvalue nonnullvalue", "(ANY) -> BOOLEAN", null_test, "`IS NULL` or `IS NOT NULL`.", Function::Use::scalar},
};

}  // namespace

std::span<const Function> conditional_functions() { return conditional_family; }

}  // namespace galley::translate
