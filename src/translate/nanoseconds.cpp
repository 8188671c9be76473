#include "translate/nanoseconds.h"

#include <algorithm>

#include "base/error.h"
#include "sql/grammar.h"
#include "translate/times.h"

namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

constexpr std::string_view mark = "fine time";

bool is_marked(const Expr& expr) { return expr.form == Form::call && expr.text == mark; }

Expr marked(Expr text) { return sql::around(std::move(text), Form::call, std::string(mark)); }

bool is_fine(const Value& value) { return is_fine_time(value.expr); }

Expr text_of(const Expr& time) {
  if (is_marked(time)) return time.args[0];
  if (is_fine_time(time)) return literal(time.text).expr;
  return text_of_timestamp(Value(time, Kind::timestamp)).expr;
}

/// No time of Spark lies between a constant bound and the microsecond that it is moved to.
void move_bounds(std::string_view operation, std::span<Value> operands) {
  const bool is_between = operation == "BETWEEN";
  if (!is_between && operation != "<" && operation != "<=" && operation != ">" && operation != ">=") return;
  if (is_between ? is_fine(operands[0]) : is_fine(operands[0]) && is_fine(operands[1])) return;
  const std::size_t moved_up = is_between || operation == "<" || operation == ">=" ? 1 : 0;
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const std::optional<LocalTime> time = constant_time(operands[at]);
    if (!time || !is_fine(operands[at])) continue;
    Value moved = timestamp_literal(time_after(time->seconds, (time->nanos / 1000 + (at == moved_up ? 1 : 0)) * 1000L));
    if (!moved.is_null) operands[at] = std::move(moved);
  }
}

/// The operands of an expression that only chooses among them, or compares them.
struct Choice {
  std::vector<Expr*> results;
  std::vector<Expr*> keys;
};

Choice choice_of(Expr& expr) {
  const auto is = [&](Form form, sql::Words names) {
    return expr.form == form && std::ranges::contains(names, expr.text);
  };
  if (expr.form == Form::subscript && expr.args[0].form == Form::call && expr.args[0].text == "transform")
    return {{expr.args[0].args.back().args.data()}, {}};
  Choice choice;
  for (std::size_t at = 0; at < expr.args.size(); ++at) {
    const bool is_last = at + 1 == expr.args.size();
    const bool is_result = is(Form::call, {"coalesce", "ifnull", "nvl", "nullif", "least", "greatest"}) ||
                           (is(Form::call, {"if"}) && at > 0) ||
                           (expr.form == Form::case_when && (at % 2 == 1 || is_last)) ||
                           (expr.form == Form::case_value && at > 0 && (at % 2 == 0 || is_last));
    if (is_result) {
      choice.results.push_back(&expr.args[at]);
    } else if (expr.form == Form::case_value || is(Form::operation, {"IS NULL", "IS NOT NULL"})) {
      choice.keys.push_back(&expr.args[at]);
    }
  }
  return choice;
}

/// Only if one of them is fine, which it tells.
bool turn_into_texts(std::span<Expr* const> times) {
  if (std::ranges::none_of(times, [](const Expr* time) { return is_fine_time(*time); })) return false;
  for (Expr* time : times) *time = text_of(*time);
  return true;
}

}  // namespace

bool is_fine_time(const Expr& expr) {
  return is_marked(expr) || (expr.form == Form::typed && expr.text.size() > length_with_micros);
}

Expr& unmarked(Expr& expr) { return is_marked(expr) ? expr.args[0] : expr; }

Value without_nanoseconds(Value value) {
  if (!is_fine(value)) return value;
  if (const auto time = constant_time(value)) return timestamp_literal({time->seconds, time->nanos / 1000 * 1000});
  return spark_cast(text_of_timestamp(value), Kind::timestamp).never_null(!value.may_be_null);
}

Value extra_nanoseconds(const Value& time) {
  if (!is_fine(time)) return literal(0);
  if (const auto constant = constant_time(time)) return literal(constant->nanos % 1000);
  return spark(Kind::integer, "$1 % 1000", fraction_digits_of(time, 9)).within(0, 999).never_null(!time.may_be_null);
}

Value with_nanoseconds(Value time, const Value& extra) {
  if (time.is_null || extra.whole() == 0) return time;
  if (const auto constant = constant_time(time); constant && extra.whole())
    return timestamp_literal(time_after(constant->seconds, constant->nanos + *extra.whole()));
  const Value digits = extra.whole() ? literal(formatted("{:03}", *extra.whole()))
                                     : spark(Kind::string, "lpad(CAST($1 AS STRING), 3, '0')", extra);
  Value text = spark(Kind::string, "replace(date_format($1, 'yyyy-MM-dd HH:mm:ss.SSSSSS') || $2, '.000000000', '')",
                     time, digits);
  return Value(marked(std::move(text.expr)), Kind::timestamp).never_null(!time.may_be_null && !extra.may_be_null);
}

Value text_of_timestamp(const Value& time) {
  if (time.is_null) return null_of(Kind::string);
  if (const auto constant = constant_time(time)) return literal(timestamp_text(*constant));
  Value text =
      is_marked(time.expr)
          ? Value(time.expr.args[0], Kind::string)
          : spark(Kind::string, "replace(date_format($1, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS'), '.000000000', '')", time);
  return std::move(text).ascii().never_null(!time.may_be_null);
}

Value fraction_digits_of(const Value& time, int count) {
  return spark(Kind::integer, "CAST(rpad(substr($1, 21), $2, '0') AS INT)", text_of_timestamp(time), count);
}

void compare_without_nanoseconds(std::string_view operation, std::span<Value> operands) {
  if (std::ranges::none_of(operands, [](const Value& value) { return is_marked(value.expr); }))
    move_bounds(operation, operands);
  if (std::ranges::none_of(operands, is_fine)) return;
  for (Value& value : operands) value = text_of_timestamp(value);
}

void choose_among_texts(Expr& expr) {
  std::ranges::for_each(expr.args, choose_among_texts);
  const Choice choice = choice_of(expr);
  turn_into_texts(choice.keys);
  if (turn_into_texts(choice.results)) expr = marked(std::move(expr));
}

}  // namespace galley::translate
