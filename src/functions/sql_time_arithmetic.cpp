#include <algorithm>
#include <cmath>

#include "formats/sql_text.h"
#include "formats/sql_time.h"
#include "functions/decimal.h"
#include "functions/sql_arithmetic.h"
#include "spi/sql_coercion.h"

namespace galley::kernels {
namespace {

using enum SqlType::Id;
using Unit = SqlType::Unit;
using Days = std::int32_t;
using Months = std::int32_t;
using Micros = std::int64_t;

template <class Cell>
std::optional<Cell> narrowed(Int128 number) {
  return number == static_cast<Cell>(number) ? std::optional(static_cast<Cell>(number)) : std::nullopt;
}

/// The operands of an operator that takes them in either order, as in `date + 1` and `1 + date`.
struct Commuted {
  const ArithmeticCall& call;
  bool is_swapped;

  SqlType first() const { return (is_swapped ? call.right : call.left).type; }
  SqlType second() const { return (is_swapped ? call.left : call.right).type; }

  template <class First, class Second>
  Signature signature(SqlType first_type, SqlType second_type, SqlType result, auto code) const {
    if (is_swapped) {
      return signature_of(call.operation(second_type, first_type, result),
                          [code](Second b, First a) { return code(a, b); });
    }
    return signature_of(call.operation(first_type, second_type, result),
                        [code](First a, Second b) { return code(a, b); });
  }
};

/// As in Spark, a text that is moved by an interval is read as a timestamp, and the result is a text again.
Signature shifted_text(const Commuted& operands, int sign) {
  const bool is_swapped = operands.is_swapped;
  const SqlType step = operands.second();
  Operation operation = operands.call.operation(operands.call.left.type, operands.call.right.type, string);
  if (operation.refuse) {
    operation.refuse = [is_swapped, refuse = operation.refuse](std::span<const Value> arguments) {
      const std::string_view text = arguments[is_swapped].as_string();
      if (parse_timestamp(text)) refuse(arguments);
      throw Error(Code::data, "cannot cast the STRING {} to TIMESTAMP: it is malformed", shown(text));
    };
  }
  const auto shift = [sign](std::string_view text, Micros by, TextArena& arena) {
    return parse_timestamp(text)
        .and_then([&](Micros time) { return narrowed<Micros>(time + Int128{by} * sign); })
        .transform([&](Micros time) { return arena.finish(write_timestamp(arena.begin(sql_text_room), time)); });
  };
  if (!is_swapped) return {{string, step}, function_of(operation, shift)};
  return signature_of(operation,
                      [shift](Micros by, std::string_view text, TextArena& arena) { return shift(text, by, arena); });
}

std::optional<Signature> shifted(const Commuted& operands) {
  const SqlType time = operands.first();
  const SqlType step = operands.second();
  const int sign = operands.call.op == Operator::add ? 1 : -1;
  if (time.is(string) && step.is(day_time_interval)) return shifted_text(operands, sign);
  if (time.is(date)) {
    if (step.is(null) || (step.is_integral() && !step.is(bigint))) {
      return operands.signature<Days, std::int32_t>(
          date, integer, date, [sign](Days day, std::int64_t days) { return narrowed<Days>(day + days * sign); });
    }
    if (step == SqlType::interval(Unit::day, Unit::day)) {
      return operands.signature<Days, Micros>(date, step, date, [sign](Days day, Micros by) {
        return narrowed<Days>(day + by / microseconds_per_day * sign);
      });
    }
    if (step.is(year_month_interval)) {
      return operands.signature<Days, Months>(date, step, date, [sign](Days day, std::int64_t months) {
        return narrowed<Days>(months_later(day, months * sign));
      });
    }
  }
  if (!is_time(time) || !step.is_interval()) return std::nullopt;
  if (step.is(year_month_interval)) {
    return operands.signature<Micros, Months>(time, step, time, [sign](Micros at, std::int64_t months) {
      const Int128 days = months_later(floor_div(at, microseconds_per_day), months * sign);
      return narrowed<Micros>(days * microseconds_per_day + floor_mod(at, microseconds_per_day));
    });
  }
  const SqlType result = time.is(date) ? timestamp : time;
  return operands.signature<Micros, Micros>(result, step, result,
                                            [sign](Micros at, Int128 by) { return narrowed<Micros>(at + by * sign); });
}

Signature difference(const ArithmeticCall& call, SqlType type) {
  if (type.is(date)) {
    return signature_of(call.operation(date, date, SqlType::interval(Unit::day, Unit::day)),
                        [](Days a, Days b) { return narrowed<Micros>((Int128{a} - b) * microseconds_per_day); });
  }
  return signature_of(call.operation(type, type, day_time_interval),
                      [](Micros a, Micros b) { return narrowed<Micros>(Int128{a} - b); });
}

/// An interval times or over a number, rounded half up.
template <class Cell>
std::optional<Signature> scaled(const Commuted& operands) {
  const SqlType interval = operands.first();
  const SqlType number = operands.second();
  const bool divides = operands.call.op == Operator::divide;
  if (number.is_integral() || number.is(decimal)) {
    // The widest cells serve for all.
    const SqlType factor = SqlType::decimal(SqlType::max_precision, as_decimal(number).scale());
    return operands.signature<Cell, Int128>(
        interval, factor, interval.id(), [divides, one = power_of_ten(factor.scale())](Cell length, Int128 by) {
          const Int128 divisor = divides ? by : one;
          if (divisor == 0) return std::optional<Cell>();
          return Int256::product(length, divides ? one : by).divided_by(divisor).and_then(narrowed<Cell>);
        });
  }
  if (!converts_implicitly(number, double_precision)) return std::nullopt;
  return operands.signature<Cell, double>(interval, double_precision, interval.id(), [divides](Cell length, double by) {
    const double result = std::round(divides ? static_cast<double>(length) / by : static_cast<double>(length) * by);
    return std::abs(result) <= 0x1p63 ? narrowed<Cell>(static_cast<Int128>(result)) : std::nullopt;
  });
}

}  // namespace

std::optional<Signature> time_arithmetic(const ArithmeticCall& call) {
  const SqlType left = call.left.type;
  const SqlType right = call.right.type;
  if (call.op == Operator::multiply || call.op == Operator::divide) {
    const Commuted operands{call, call.op == Operator::multiply && right.is_interval()};
    if (!operands.first().is_interval()) return std::nullopt;
    return visit_integral(operands.first(), [&]<class Cell>() { return scaled<Cell>(operands); });
  }
  if (call.op > Operator::quotient) return std::nullopt;
  const std::optional<SqlType> common = common_type(left, right);
  if (common && common->is_interval()) return whole_arithmetic(call, *common);
  if (call.op == Operator::quotient) return std::nullopt;
  if (call.op == Operator::add) return shifted({call, !is_time(left) && !left.is(string)});
  // The NULL in `date - NULL` counts days.
  if (common && !(left.is(date) && right.is(null))) return difference(call, *common);
  return shifted({call, false});
}

}  // namespace galley::kernels
