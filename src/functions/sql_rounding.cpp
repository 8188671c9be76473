#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "formats/sql_text.h"
#include "functions/bounds.h"
#include "functions/decimal.h"
#include "functions/sql_library.h"
#include "functions/sql_operation.h"
#include "spi/sql_coercion.h"

namespace galley::kernels {
namespace {

using enum SqlType::Id;

/// No number has digits this far from its point.
constexpr int farthest_place = 400;

/// Drops any number of the last digits.
Int128 without_digits(Int128 digits, int count, Rounding rounding) {
  if (count <= SqlType::max_precision) return rounded_quotient(digits, power_of_ten(count), rounding);
  // All that matters is the sign of what is far less than a half.
  return rounded_quotient((digits > 0) - (digits < 0), 10, rounding);
}

/// It rounds the digits that the number prints as, so 1.005 goes up although the double is a little less.
double round_double(double x, int places, Rounding rounding) {
  if (places >= 0 && places <= SqlType::max_int64_precision) {
    const auto factor = static_cast<double>(static_cast<std::int64_t>(power_of_ten(places)));
    const double scaled = x * factor;
    const double whole = std::rint(scaled);
    // The product is off by less than the margin that is left to a tie.
    if (std::abs(scaled) < 0x1p40 && std::abs(scaled - whole) < 0.499) return whole / factor + 0.0;
  }
  if (!std::isfinite(x)) return x;
  const auto [digits, exponent] = shortest_digits(x);
  if (exponent >= -places) return x + 0.0;
  const auto kept = static_cast<std::int64_t>(without_digits(digits, -places - exponent, rounding));
  return *parse_double(formatted("{}e{}", kept, -places));
}

SqlType rounded_type(SqlType type, int places) {
  const int whole = type.precision() - type.scale() + 1;
  const int scale = std::clamp(places, 0, type.scale());
  return SqlType::decimal(std::min(std::max(whole, 1 - places) + scale, SqlType::max_precision), scale);
}

/// The code is made for the number of places, so it does not look at that argument, if there is one.
template <class Cell>
Signature with_places(const Operation& operation, auto code) {
  if (operation.parameters.size() == 1) return signature_of(operation, code);
  return signature_of(operation, [code](Cell x, std::int32_t /*places*/) { return code(x); });
}

Signature rounding_exact(const Operation& operation, int places, Rounding rounding) {
  const SqlType type = operation.parameters[0];
  const int dropped = std::max((type.is(decimal) ? type.scale() : 0) - places, 0);
  const int zeros = std::max(-places, 0);
  const auto round = [dropped, zeros, rounding](Int128 x) -> std::optional<Int128> {
    x = without_digits(x, dropped, rounding);
    if (zeros == 0 || x == 0) return x;
    if (zeros >= SqlType::max_precision || __builtin_mul_overflow(x, power_of_ten(zeros), &x)) return std::nullopt;
    return x;
  };
  const Bounds given(type);
  const Bounds allowed(operation.result);
  const bool always_fits =
      allowed.checked<Int128>(round(given.least)) && allowed.checked<Int128>(round(given.greatest));
  return visit_whole(type, [&]<class From>() {
    return visit_whole(operation.result, [&]<class To>() {
      return with_places<From>(always_fits ? operation.certain() : operation,
                               [round, allowed](From x) { return allowed.checked<To>(round(x)); });
    });
  });
}

/// Nothing if the argument is no number.
std::optional<int> constant_places(const char* name, const SqlArgument& argument) {
  if (!converts_implicitly(argument.type, integer)) return std::nullopt;
  if (!argument.constant) throw Error(Code::script, "the number of places of {} must be a constant", name);
  if (argument.constant->is_null()) return 0;
  const std::optional<double> places = parse_sql_double(sql_text(*argument.constant, argument.type));
  if (!places) return std::nullopt;
  return std::clamp(saturating_cast<int>(*places), -farthest_place, farthest_place);
}

Signature to_bigint(const char* name, SqlType type, Rounding rounding) {
  if (type.is_integral()) return signature_of({name, {bigint}, bigint}, [](std::int64_t x) { return x; });
  return signature_of({name, {double_precision}, bigint}, [is_up = rounding == Rounding::ceiling](double x) {
    return saturating_cast<std::int64_t>(is_up ? std::ceil(x) : std::floor(x));
  });
}

std::optional<Signature> resolve_rounding(const char* name, Rounding rounding, SqlArguments arguments) {
  if (arguments.empty() || arguments.size() > 2) return std::nullopt;
  SqlType type = arguments[0].type;
  const bool has_places = arguments.size() == 2;
  const std::optional<int> places = has_places ? constant_places(name, arguments[1]) : 0;
  if (!places || !converts_implicitly(type, double_precision)) return std::nullopt;

  const bool is_directed = rounding == Rounding::floor || rounding == Rounding::ceiling;
  if (is_directed && !has_places && !type.is(decimal)) return to_bigint(name, type, rounding);
  if (is_directed) type = as_any_decimal(type);
  if (!type.is_numeric()) type = double_precision;
  const bool keeps_type = !type.is(decimal) || (is_directed && !has_places && type.scale() == 0);
  const Operation operation = overflowing(name, has_places ? std::vector<SqlType>{type, integer} : std::vector{type},
                                          keeps_type ? type : rounded_type(type, *places));
  if (!type.is_floating()) return rounding_exact(operation, *places, rounding);
  return with_places<double>(operation.certain(), [places = *places, rounding, is_float = type.is(real)](double x) {
    const double rounded = round_double(x, places, rounding);
    return is_float ? static_cast<float>(rounded) : rounded;
  });
}

}  // namespace
}  // namespace galley::kernels

namespace galley {

void add_sql_rounding(Registry& registry) {
  const auto rounding = [](const char* name, Rounding mode) {
    return with_bounds([=](SqlArguments arguments) { return kernels::resolve_rounding(name, mode, arguments); },
                       rising());
  };
  registry.add({{"round"},
                "round(x[, places]): the nearest number with so many places, a half away from zero.",
                {"round(2.345, 2)", "2.35"},
                rounding("round", Rounding::half_up)});
  registry.add({{"bround"},
                "bround(x[, places]): the nearest number with so many places, a half to the even one.",
                {"bround(2.345, 2)", "2.34"},
                rounding("bround", Rounding::half_even)});
  registry.add({{"ceil", "ceiling"},
                "ceil(x[, places]): the least number with so many places that is not below x.",
                {"ceil(2.1)", "3"},
                rounding("ceil", Rounding::ceiling)});
  registry.add({{"floor"},
                "floor(x[, places]): the greatest number with so many places that is not above x.",
                {"floor(-2.1)", "-3"},
                rounding("floor", Rounding::floor)});
}

}  // namespace galley
