#include "functions/sql_arithmetic.h"

#include <cmath>

#include "functions/bounds.h"
#include "functions/sql_casts.h"
#include "functions/sql_library.h"
#include "functions/sql_number_casts.h"
#include "spi/sql_coercion.h"

namespace galley::kernels {
namespace {

using enum SqlType::Id;

struct Spelling {
  const char* sign;
  /// Null if there is no such form.
  const char* try_name = nullptr;
};

Spelling spelling_of(Operator op) {
  static constexpr Spelling spellings[] = {
      {"+", "try_add"}, {"-", "try_subtract"}, {"*", "try_multiply"}, {"/", "try_divide"}, {"div"}, {"%"}, {"pmod"}};
  return spellings[std::to_underlying(op)];
}

bool is_zero(const Value& number, SqlType type) {
  if (type.kind() == Kind::int128) return unbox_int128(number) == 0;
  return type.is_floating() ? number.as_double() == 0 : number.as_long() == 0;
}

/// `exact` is one of the compiler's operations that report an overflow.
template <class Cell>
Signature checked_whole(const Operation& operation, auto exact) {
  if constexpr (std::is_same_v<Cell, std::int32_t>) {
    if (operation.result.is(tinyint) || operation.result.is(smallint)) {
      return signature_of(operation, [exact, allowed = Bounds(operation.result)](Cell a, Cell b) {
        Cell result = 0;
        exact(a, b, result);
        return allowed.checked<Cell>(result);
      });
    }
  }
  return signature_of(operation, [exact](Cell a, Cell b) {
    Cell result = 0;
    return exact(a, b, result) ? std::nullopt : std::optional(result);
  });
}

template <class Cell>
Signature whole_arithmetic(const ArithmeticCall& call, SqlType type) {
  const Operation operation = call.operation(type, type, type);
  switch (call.op) {
    case Operator::add:
      return checked_whole<Cell>(operation, [](Cell a, Cell b, Cell& c) { return __builtin_add_overflow(a, b, &c); });
    case Operator::subtract:
      return checked_whole<Cell>(operation, [](Cell a, Cell b, Cell& c) { return __builtin_sub_overflow(a, b, &c); });
    case Operator::multiply:
      return checked_whole<Cell>(operation, [](Cell a, Cell b, Cell& c) { return __builtin_mul_overflow(a, b, &c); });
    case Operator::quotient:
      return signature_of(
          type.kind() == Kind::int32 ? call.division(type, type, bigint) : call.operation(type, type, bigint),
          [](Cell a, Cell b) -> std::optional<std::int64_t> {
            const std::int64_t wide = a;
            if (b == 0 || (b == -1 && wide == std::numeric_limits<std::int64_t>::min())) return std::nullopt;
            return b == -1 ? -wide : a / b;
          });
    default:
      const bool is_positive = call.op == Operator::positive_remainder;
      return signature_of(call.division(type, type, type), [is_positive](Cell a, Cell b) -> std::optional<Cell> {
        if (b == 0) return std::nullopt;
        // The processor traps on the least number divided by -1.
        const Cell rest = b == -1 ? 0 : a % b;
        return is_positive && rest < 0 && b > 0 ? rest + b : rest;
      });
  }
}

template <class Float>
Signature floating_arithmetic(const ArithmeticCall& call, SqlType type) {
  const Operation certain = call.operation(type, type, type).certain();
  // A double has so many more digits that rounding its result to a float gives what the floats' own operation would.
  switch (call.op) {
    case Operator::add:
      return signature_of(certain, [](double a, double b) -> double { return static_cast<Float>(a + b); });
    case Operator::subtract:
      return signature_of(certain, [](double a, double b) -> double { return static_cast<Float>(a - b); });
    case Operator::multiply:
      return signature_of(certain, [](double a, double b) -> double { return static_cast<Float>(a * b); });
    default:
      const bool is_positive = call.op == Operator::positive_remainder;
      return signature_of(call.division(type, type, type), [is_positive](double a, double b) -> std::optional<double> {
        if (b == 0) return std::nullopt;
        const double rest = std::fmod(a, b);
        return is_positive && rest < 0 ? std::fmod(static_cast<Float>(rest + b), b) : rest;
      });
  }
}

std::optional<Signature> resolve_arithmetic(const ArithmeticCall& call) {
  const SqlType left = call.left.type;
  const SqlType right = call.right.type;
  const auto is_temporal = [](SqlType type) { return type.is(date) || type.is_timestamp() || type.is_interval(); };
  if (is_temporal(left) || is_temporal(right)) return time_arithmetic(call);

  std::optional<SqlType> type = common_type(left, right);
  if (type == null) type = call.op == Operator::quotient ? bigint : double_precision;
  if (!type || !type->is_numeric()) return std::nullopt;
  if (type->is(decimal)) {
    if (!left.is(null) && !right.is(null)) return decimal_arithmetic(call);
    const SqlArgument typed{*type};
    if (call.op != Operator::divide) return decimal_arithmetic({call.op, call.tries, typed, typed});
  }
  if (call.op == Operator::divide) {
    return signature_of(call.division(double_precision, double_precision, double_precision),
                        [](double a, double b) { return b == 0 ? std::nullopt : std::optional(a / b); });
  }
  if (type->is_integral()) return whole_arithmetic(call, *type);
  if (call.op == Operator::quotient) return std::nullopt;
  return type->is(real) ? floating_arithmetic<float>(call, real) : floating_arithmetic<double>(call, double_precision);
}

/// 0 unless it is a constant and a finite number.
int sign_of(const SqlArgument& operand) {
  if (!operand.constant || operand.constant->is_null() || !operand.type.is_numeric()) return 0;
  const Value& number = *operand.constant;
  const double size = number.is_number() ? number.as_number().to_double() : static_cast<double>(unbox_int128(number));
  return std::isfinite(size) ? (size > 0) - (size < 0) : 0;
}

ResultBounds bounds_of_remainder(const ArithmeticCall& call, SqlType type) {
  if (!type.is_integral() || !call.right.type.is_integral() || sign_of(call.right) <= 0) return {};
  const std::int64_t greatest = call.right.constant->as_long() - 1;
  const std::int64_t least = call.op == Operator::remainder ? -greatest : 0;
  return type.is(bigint) ? from_to(least, greatest)
                         : from_to(static_cast<std::int32_t>(least), static_cast<std::int32_t>(greatest));
}

/// The trend is in the left operand, unless that is the constant.
ResultBounds bounds_of(const ArithmeticCall& call, const Signature& signature) {
  const std::size_t moving = call.left.constant.has_value();
  const SqlArgument& fixed = moving == 0 ? call.right : call.left;
  const SqlType result = std::get<FunctionPtr>(signature.function)->result.sql;
  if (result.is(string)) return {};
  switch (call.op) {
    case Operator::add:
    case Operator::subtract:
      // The last days of a month can all become one day, on which their times of day are in no order.
      if (result.is_timestamp() && fixed.type.is(year_month_interval)) return {};
      return call.op == Operator::subtract && moving == 1 ? falling(1) : rising(moving);
    case Operator::multiply:
    case Operator::divide:
    case Operator::quotient:
      if (sign_of(fixed) == 0 || (moving == 1 && call.op != Operator::multiply)) return {};
      return sign_of(fixed) > 0 ? rising(moving) : falling(moving);
    default:
      return bounds_of_remainder(call, result);
  }
}

/// Puts one of two operands through a cast first.
class CastingKernel final : public Kernel {
 public:
  CastingKernel(const Function& cast, std::size_t place, const Function& function)
      : cast_(cast.make_kernel()), place_(place), function_(function.make_kernel()) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    std::array operands{arguments[0], arguments[1]};
    operands[place_] = cast_->run(arguments.subspan(place_, 1), rows, random);
    return function_->run(operands, rows, random);
  }

  Value apply(Operands arguments, Random& random) override {
    std::array operands{arguments[0], arguments[1]};
    operands[place_] = cast_->call({&arguments[place_], 1}, random);
    return function_->call(operands, random);
  }

 private:
  std::unique_ptr<Kernel> cast_;
  std::size_t place_;
  std::unique_ptr<Kernel> function_;
};

/// A `try_` form gives NULL for a malformed text too, so that is not left to the caller's CAST.
Signature trying_text(Signature signature, std::size_t place) {
  const FunctionPtr cast = sql_cast(string, signature.parameters[place], true);
  const FunctionPtr inner = std::get<FunctionPtr>(signature.function);
  Function function = *inner;
  function.parameters[place].kind = Kind::string;
  function.make_kernel = [cast, place, inner] { return std::make_unique<CastingKernel>(*cast, place, *inner); };
  signature.parameters[place] = string;
  signature.function = std::make_shared<const Function>(std::move(function));
  return signature;
}

enum class SignChange { kept, flipped, dropped };

template <SignChange sign>
std::optional<Signature> resolve_unary(const char* name, SqlArguments arguments) {
  if (arguments.size() != 1) return std::nullopt;
  const SqlType given = arguments[0].type;
  const SqlType type = given.is(null) || given.is(string) ? double_precision : given;
  if (!type.is_numeric() && !type.is_interval()) return std::nullopt;
  const Operation operation = overflowing(name, {type}, type);
  if constexpr (sign == SignChange::kept) {
    return Signature{{type}, relabeling(operation)};
  } else {
    if (type.is_floating()) {
      return signature_of(operation.certain(), [](double x) { return sign == SignChange::flipped ? -x : std::abs(x); });
    }
    return visit_whole(type, [&]<class Cell>() {
      const auto greatest = static_cast<Cell>(Bounds(type).greatest);
      return signature_of(type.is(decimal) ? operation.certain() : operation, [greatest](Cell x) {
        return x < -greatest ? std::nullopt : std::optional<Cell>(sign == SignChange::flipped || x < 0 ? -x : x);
      });
    });
  }
}

Resolver of_two(Operator op, bool tries = false) {
  return [op, tries](SqlArguments arguments) {
    if (arguments.size() != 2) return std::optional<Signature>();
    const ArithmeticCall call{op, tries, arguments[0], arguments[1]};
    auto signature = resolve_arithmetic(call);
    if (signature) signature = with_bounds(*signature, bounds_of(call, *signature));
    for (std::size_t place = 0; signature && tries && place < 2; ++place) {
      if (arguments[place].type.is(string)) signature = trying_text(*std::move(signature), place);
    }
    return signature;
  };
}

template <SignChange sign>
Resolver of_one(const char* name) {
  const Resolver resolver = [name](SqlArguments arguments) { return resolve_unary<sign>(name, arguments); };
  return sign == SignChange::flipped ? with_bounds(resolver, falling()) : resolver;
}

Resolver either(Resolver for_one, Resolver for_two) {
  return [for_one = std::move(for_one), for_two = std::move(for_two)](SqlArguments arguments) {
    return arguments.size() == 1 ? for_one(arguments) : for_two(arguments);
  };
}

}  // namespace

Operation ArithmeticCall::operation(SqlType left_type, SqlType right_type, SqlType result) const {
  const Spelling spelling = spelling_of(op);
  if (tries) return {spelling.try_name, {left_type, right_type}, result, nullptr, true};
  const auto refuse = [=, op = op](std::span<const Value> arguments) {
    const std::string a = shown_value(arguments[0], left_type);
    const std::string b = shown_value(arguments[1], right_type);
    const std::string call = op == Operator::positive_remainder ? formatted("pmod({}, {})", a, b)
                                                                : formatted("{} {} {}", a, spelling.sign, b);
    Error error = op >= Operator::divide && is_zero(arguments[1], right_type)
                      ? Error(Code::data, "division by zero: {}", call)
                      : Error(Code::data, "overflow: {} is out of range for {}", call, result.name());
    throw error.hint(spelling.try_name ? formatted("{} gives NULL in such a case", spelling.try_name) : "");
  };
  return {spelling.sign, {left_type, right_type}, result, refuse};
}

Operation ArithmeticCall::division(SqlType left_type, SqlType right_type, SqlType result) const {
  const Operation general = operation(left_type, right_type, result);
  const bool is_safe =
      right.constant && right.type.is_numeric() && (right.constant->is_null() || !is_zero(*right.constant, right.type));
  return is_safe && !tries ? general.certain() : general;
}

Signature whole_arithmetic(const ArithmeticCall& call, SqlType type) {
  return visit_integral(type, [&]<class Cell>() { return whole_arithmetic<Cell>(call, type); });
}

}  // namespace galley::kernels

namespace galley {

void add_sql_arithmetic(Registry& registry) {
  using namespace kernels;
  using enum Operator;
  registry.add({{"+"},
                "a + b: the sum of numbers or intervals, or a later date or timestamp. +a is a.",
                {"DATE '2024-01-31' + INTERVAL 1 MONTH", "2024-02-29"},
                either(of_one<SignChange::kept>("+"), of_two(add))});
  registry.add({{"-"},
                "a - b: the difference, which for dates and timestamps is an interval. -a has the other sign.",
                {"1 - 0.25", "0.75"},
                either(of_one<SignChange::flipped>("-"), of_two(subtract))});
  registry.add(
      {{"*"}, "a * b: the product of numbers, or of an interval and a number.", {"1.5 * 3", "4.5"}, of_two(multiply)});
  registry.add({{"/"},
                "a / b: the quotient. For numbers it is a DOUBLE, unless they are exact and one is a DECIMAL.",
                {"7 / 2", "3.5"},
                of_two(divide)});
  registry.add({{"div"}, "a div b: the quotient cut to a BIGINT.", {"7 div 2", "3"}, of_two(quotient)});
  registry.add(
      {{"%", "mod"}, "a % b, mod(a, b): the remainder, which has the sign of a.", {"-7 % 3", "-1"}, of_two(remainder)});
  registry.add({{"pmod"},
                "pmod(a, b): the remainder, never negative for a positive b.",
                {"pmod(-7, 3)", "2"},
                of_two(positive_remainder)});
  registry.add(
      {{"try_add"}, "try_add(a, b): a + b, or NULL for an overflow.", {"try_add(1, 2)", "3"}, of_two(add, true)});
  registry.add({{"try_subtract"},
                "try_subtract(a, b): a - b, or NULL for an overflow.",
                {"try_subtract(1, 2)", "-1"},
                of_two(subtract, true)});
  registry.add({{"try_multiply"},
                "try_multiply(a, b): a * b, or NULL for an overflow.",
                {"try_multiply(2, 3)", "6"},
                of_two(multiply, true)});
  registry.add({{"try_divide"},
                "try_divide(a, b): a / b, or NULL for an overflow or if b is zero.",
                {"try_divide(3, 2)", "1.5"},
                of_two(divide, true)});
  registry.add({{"positive"}, "positive(x): x itself.", {"positive(-2)", "-2"}, of_one<SignChange::kept>("positive")});
  registry.add({{"negative"},
                "negative(x): x with the other sign.",
                {"negative(2)", "-2"},
                of_one<SignChange::flipped>("negative")});
  registry.add({{"abs"},
                "abs(x): a number or an interval without its sign.",
                {"abs(-2.50)", "2.50"},
                of_one<SignChange::dropped>("abs")});
}

}  // namespace galley
