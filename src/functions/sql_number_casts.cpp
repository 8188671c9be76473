#include "functions/sql_number_casts.h"

#include <cmath>

#include "formats/sql_time.h"
#include "functions/decimal.h"

namespace galley::kernels {
namespace {

using enum SqlType::Id;

SqlType source_of(const Operation& cast) { return cast.parameters[0]; }

Operation widening(const Operation& cast) {
  Operation lossless = cast.certain();
  lossless.meaning = Meaning::widening;
  return lossless;
}

decltype(auto) visit_whole_or_boolean(SqlType type, auto&& visitor) {
  return type.is(boolean) ? visitor.template operator()<bool>() : visit_whole(type, visitor);
}

/// The cell of the number 1. An interval counts its last unit, and a timestamp seconds.
Int128 cell_of_one(SqlType type) {
  if (type.is(decimal)) return power_of_ten(type.scale());
  if (type.is_interval()) return length_of(type.last_unit());
  return type.is(timestamp) ? microseconds_per_second : 1;
}

FunctionPtr multiplying(const Operation& cast, Int128 factor) {
  const Bounds given(source_of(cast));
  const Bounds allowed(cast.result);
  const Int128 least = allowed.least / factor;
  const Int128 greatest = allowed.greatest / factor;
  const bool always_fits = given.least >= least && given.greatest <= greatest;
  if (always_fits && factor == 1 && source_of(cast).kind() == cast.result.kind()) return relabeling(cast);
  return visit_whole_or_boolean(source_of(cast), [&]<class From>() {
    return visit_whole(cast.result, [&]<class To>() {
      const auto times = static_cast<To>(factor);
      if (always_fits) return function_of(widening(cast), [times](From x) -> To { return static_cast<To>(x) * times; });
      const auto low = static_cast<From>(std::max(least, given.least));
      const auto high = static_cast<From>(std::min(greatest, given.greatest));
      return function_of(cast, [=](From x) {
        return x >= low && x <= high ? std::optional<To>(static_cast<To>(x) * times) : std::nullopt;
      });
    });
  });
}

FunctionPtr dividing(const Operation& cast, Int128 divisor, Rounding rounding) {
  const Bounds given(source_of(cast));
  const Bounds allowed(cast.result);
  const bool always_fits = allowed.hold(rounded_quotient(given.least, divisor, rounding)) &&
                           allowed.hold(rounded_quotient(given.greatest, divisor, rounding));
  return visit_whole(source_of(cast), [&]<class From>() {
    return visit_whole(cast.result, [&]<class To>() {
      return function_of(always_fits ? cast.certain() : cast,
                         [=](From x) { return allowed.checked<To>(rounded_quotient(x, divisor, rounding)); });
    });
  });
}

/// The same number in other cells.
FunctionPtr rescaling(const Operation& cast, Rounding rounding) {
  const Int128 from = cell_of_one(source_of(cast));
  const Int128 to = cell_of_one(cast.result);
  if (to % from == 0) return multiplying(cast, to / from);
  if (from % to == 0) return dividing(cast, from / to, rounding);
  return visit_whole(source_of(cast), [&]<class From>() {
    return visit_whole(cast.result, [&]<class To>() {
      return function_of(cast, [from, to, allowed = Bounds(cast.result)](From x) {
        return allowed.checked<To>(Int256::product(x, to).divided_by(from));
      });
    });
  });
}

FunctionPtr exact_to_floating(const Operation& cast) {
  const SqlType from = source_of(cast);
  const bool is_float = cast.result.is(real);
  const int scale = from.is(decimal) ? from.scale() : from.is(timestamp) ? 6 : 0;
  // So many digits always come back from the nearest float or double.
  const bool keeps_apart = fits_precision(Bounds(from).greatest, is_float ? 6 : 15);
  const Operation operation = keeps_apart ? widening(cast) : cast.certain();
  return visit_whole_or_boolean(from, [&]<class From>() {
    if (is_float) return function_of(operation, [scale](From x) { return decimal_to_float(x, scale); });
    if (scale == 0) return function_of(operation, [](From x) { return static_cast<double>(x); });
    if (keeps_apart) {
      const auto one = static_cast<double>(power_of_ten(scale));
      return function_of(operation, [one](From x) { return static_cast<double>(x) / one; });
    }
    return function_of(operation, [scale](From x) { return decimal_to_double(x, scale); });
  });
}

FunctionPtr floating_to_decimal(Operation cast) {
  // In Spark, NaN and the infinities become NULL even in ANSI mode.
  cast.gives_null = true;
  if (cast.refuse) {
    cast.refuse = [refuse = cast.refuse](std::span<const Value> arguments) {
      if (std::isfinite(arguments[0].as_double())) refuse(arguments);
    };
  }
  return visit_whole(cast.result, [&]<class To>() {
    return function_of(cast, [precision = cast.result.precision(), scale = cast.result.scale()](double x) {
      const std::optional<Int128> digits = double_to_decimal(x, precision, scale);
      return digits ? std::optional(static_cast<To>(*digits)) : std::nullopt;
    });
  });
}

FunctionPtr floating_to_whole(const Operation& cast) {
  const Bounds allowed(cast.result);
  const auto one = static_cast<double>(cell_of_one(cast.result));
  // As in Spark, the greatest BIGINT is compared as a double, which is one more.
  const auto least = static_cast<double>(allowed.least);
  const auto greatest = static_cast<double>(allowed.greatest);
  return visit_whole(cast.result, [&]<class To>() {
    return function_of(cast, [=](double x) -> std::optional<To> {
      const double cell = x * one;
      if (!(cell - least > -1 && cell - greatest < 1)) return std::nullopt;
      return static_cast<To>(saturating_cast<std::int64_t>(cell));
    });
  });
}

FunctionPtr from_floating(const Operation& cast) {
  const SqlType to = cast.result;
  if (to.is(boolean)) return function_of(cast.certain(), [](double x) { return x != 0; });
  if (to.is(double_precision)) return relabeling(cast);
  if (to.is(real)) return function_of(cast.certain(), [](double x) -> double { return static_cast<float>(x); });
  if (to.is(decimal)) return floating_to_decimal(cast);
  return to.is_integral() || to.is(timestamp) ? floating_to_whole(cast) : nullptr;
}

FunctionPtr between_intervals(const Operation& cast) {
  if (cast.result.last_unit() >= source_of(cast).last_unit()) return relabeling(cast);
  return visit_whole(cast.result, [&]<class Cell>() {
    const auto unit = static_cast<Cell>(length_of(cast.result.last_unit()));
    return function_of(cast.certain(), [unit](Cell x) -> Cell { return x - x % unit; });
  });
}

FunctionPtr between_times(const Operation& cast) {
  if (source_of(cast).is(date)) return multiplying(cast, microseconds_per_day);
  if (cast.result.is_timestamp()) return relabeling(cast);
  return function_of(cast.certain(), [](std::int64_t time) {
    return static_cast<std::int32_t>(floor_div(time, microseconds_per_day));
  });
}

bool is_exact(SqlType type) { return type.is_integral() || type.is(decimal); }

}  // namespace

FunctionPtr relabeling(const Operation& cast) {
  return std::make_shared<const Function>(Function{.name = cast.name,
                                                   .parameters = {{source_of(cast).kind()}},
                                                   .result = Type::of(cast.result, false),
                                                   .make_kernel = [] { return std::make_unique<FirstArgument>(); },
                                                   .meaning = Meaning::relabel});
}

FunctionPtr number_cast(const Operation& cast) {
  const SqlType from = source_of(cast);
  const SqlType to = cast.result;
  if (from.is_floating()) return from_floating(cast);
  if (is_time(from) && is_time(to)) return between_times(cast);
  if (from.is_interval() && from.id() == to.id()) return between_intervals(cast);
  if (is_exact(from) && to.is(boolean)) {
    return visit_whole(from, [&]<class From>() { return function_of(cast.certain(), [](From x) { return x != 0; }); });
  }
  if (is_exact(from) && to.is(timestamp)) return rescaling(cast, Rounding::toward_zero);
  if (is_exact(from) && to.is_interval()) return rescaling(cast, Rounding::half_up);
  const bool is_number = is_exact(from) || from.is(boolean) || from.is(timestamp);
  if (is_number && to.is_floating()) return exact_to_floating(cast);
  if (!is_exact(to) || !(is_number || from.is_interval())) return nullptr;
  if (to.is(decimal)) return rescaling(cast, Rounding::half_up);
  return rescaling(cast, from.is(timestamp) ? Rounding::floor : Rounding::toward_zero);
}

}  // namespace galley::kernels
