#include "translate/conversions.h"

#include <algorithm>

#include "base/error.h"

namespace galley::translate {
namespace {

bool only_widens(const Type& from, const Type& to) {
  if (!from.is_number()) return false;
  if (to.is(Kind::float64)) return true;
  if (from.is_floating() || !(to.is_integer() || to.is(Kind::decimal))) return false;
  if (to.is_integer()) return from.is_integer() && from.kind < to.kind;
  const Type digits = as_decimal(from);
  return to.scale >= digits.scale && to.precision - to.scale >= digits.precision - digits.scale;
}

bool can_cast(const Type& from, const Type& to) {
  const auto between = [&](auto test) { return test(from, to) || test(to, from); };
  if (from.is_complex() || to.is_complex() || (from.is_text() && to.is(Kind::boolean))) return false;
  if (to.is(Kind::decimal) && (from.is(Kind::boolean) || from.is(Kind::timestamp))) return false;
  return !between([](const Type& a, const Type& b) {
    return (a.is(Kind::binary) && !b.is(Kind::string)) || (a.is(Kind::date) && !b.is_text() && !b.is_time());
  });
}

Value cast_stand_in(Context& context, const Value& value, const Type& type) {
  const Type& from = value.type;
  if (from.is_text() && type.is_text()) return fit_text(context, value, type);
  if (type.is_text() && !type.is(Kind::string)) return cast(context, cast_stand_in(context, value, Kind::string), type);
  if (from.is(Kind::binary) || type.is(Kind::binary)) return spark_cast(value, type).never_null(!value.may_be_null);
  if (from.is_time() || type.is_time()) return cast_time(context, value, type);
  if (from.is_text()) return parse_number(context, value, type);
  return type.is_text() ? print_number(context, value) : cast_number(context, value, type);
}

/// The type to which Spark brings two numbers, if that has all digits of both.
std::optional<Type> spark_common_type(const Type& a, const Type& b) {
  if (a.is(Kind::null) || b.is(Kind::null)) return a.is(Kind::null) ? b : a;
  if (a.is(Kind::float64) || b.is(Kind::float64)) return Kind::float64;
  if (a.is_integer() && b.is_integer()) return std::max(a.kind, b.kind);
  if (a.is_floating() || b.is_floating()) return std::nullopt;
  const auto digits = as_decimal_in_spark;
  const Type both = *common_type(digits(a), digits(b));
  const auto fits = [&](const Type& type) { return digits(type) == both || only_widens(digits(type), both); };
  return fits(a) && fits(b) ? std::optional(both) : std::nullopt;
}

/// The type that Spark makes of them, if it shows each as Impala does.
std::optional<Type> held_together(std::span<const Value> values, const Type& type) {
  const auto is_typed = [](const Value& value) { return !value.held.is(Kind::null); };
  if (std::ranges::none_of(values, is_typed)) return std::nullopt;
  if (!type.is_number() || type.is(Kind::float32)) return in_spark(type);
  if (type.is(Kind::float64))
    return std::ranges::contains(values, type, &Value::held) ? std::optional(type) : std::nullopt;
  std::optional<Type> held = Kind::null;
  for (const Value& value : values) held = held ? spark_common_type(*held, value.held) : held;
  const bool shows_the_same = held && held->is_integer() == type.is_integer() && held->scale == type.scale;
  return shows_the_same ? held : std::nullopt;
}

}  // namespace

Value convert(Context& context, Value value, const Type& type) {
  if (value.type == type || type.is(Kind::unknown)) return value;
  if (value.type.is(Kind::unknown)) {
    if (type.is_text() || type.is_time()) context.assume(value.type);
    return type.is_text() || type.is(Kind::boolean) ? Value(std::move(value.expr), type)
                                                    : spark_cast(std::move(value), type);
  }
  if (value.is_null || !only_widens(value.type, type)) return cast(context, std::move(value), type);
  if (type.is(Kind::float64))
    value.range = {static_cast<double>(value.range.low), static_cast<double>(value.range.high)};
  value.type = type;
  return value;
}

Value cast(Context& context, Value value, const Type& type) {
  context.need(value.type, "CAST");
  if (value.type == type) return value;
  if (value.is_null || value.type.is(Kind::null)) return null_of(type);
  if (!can_cast(value.type, type)) {
    context.reject(formatted("there is no cast from {} to {}", name_of(value.type), name_of(type)));
  }
  return evaluating_once(context, values_of(settled(std::move(value))),
                         [&](std::vector<Value>& only) { return settled(cast_stand_in(context, only[0], type)); });
}

Type common_type_of(Context& context, std::span<const Value> values, std::string_view what) {
  Type type = Kind::null;
  for (const Value& value : values) {
    const std::optional<Type> both = common_type(type, value.type);
    if (!both) context.reject(formatted("{} mixes {} and {}", what, name_of(type), name_of(value.type)));
    type = *both;
  }
  return type;
}

Value unify(Context& context, std::span<Value> values, const Type& type) {
  Value any({}, type);
  if (type.is(Kind::unknown)) {
    const auto is_typed = [](const Value& value) { return !value.is_null; };
    for (const Value& value : values) {
      if (std::ranges::count_if(values, is_typed) > 1) context.assume(value.type);
    }
    return any;
  }
  any = std::move(any).within(Range().high, Range().low).never_null().never_nan().ascii();
  for (Value& value : values) {
    value = convert(context, std::move(value), type);
    any.may_be_null = any.may_be_null || value.may_be_null;
    if (value.is_null) continue;
    any.range = {std::min(any.range.low, value.range.low), std::max(any.range.high, value.range.high)};
    any.may_be_nan = any.may_be_nan || value.may_be_nan;
    any.is_ascii = any.is_ascii && value.is_ascii;
  }
  if (any.range.low > any.range.high) any.range = range_of(type);
  if (const std::optional<Type> held = held_together(values, type)) return std::move(any).held_as(*held);
  for (Value& value : values) value = exact(std::move(value));
  return any;
}

}  // namespace galley::translate
