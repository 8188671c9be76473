#include <cmath>

#include "functions/java_power.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

/// Integers wrap, which C++ promises only for unsigned ones.
template <class Operation, class Cell>
Cell calculate(Cell a, Cell b) {
  if constexpr (std::is_same_v<Cell, Number>) {
    const Number::Width width = std::max(a.width(), b.width());
    if (width == Number::Width::float64) return Number(calculate<Operation>(a.to_double(), b.to_double()));
    if (width == Number::Width::int64) return Number(calculate<Operation>(a.to_long(), b.to_long()));
    return Number(calculate<Operation>(a.to_int(), b.to_int()));
  } else if constexpr (std::is_integral_v<Cell>) {
    using Unsigned = std::make_unsigned_t<Cell>;
    return static_cast<Cell>(Operation()(static_cast<Unsigned>(a), static_cast<Unsigned>(b)));
  } else {
    return Operation()(a, b);
  }
}

template <class Operation>
const FunctionPtr& arithmetic_of(Kind kind, const char* symbol) {
  const auto of = [symbol]<class Cell>() -> const FunctionPtr& {
    return once(
        [symbol] { return scalar({.name = symbol}, [](Cell a, Cell b) { return calculate<Operation>(a, b); }); });
  };
  if (kind == Kind::int32) return of.template operator()<std::int32_t>();
  if (kind == Kind::int64) return of.template operator()<std::int64_t>();
  if (kind == Kind::float64) return of.template operator()<double>();
  return of.template operator()<Number>();
}

}  // namespace

const FunctionPtr& arithmetic(Arithmetic operation, Kind kind) {
  if (operation == Arithmetic::add) return arithmetic_of<std::plus<>>(kind, "+");
  if (operation == Arithmetic::subtract) return arithmetic_of<std::minus<>>(kind, "-");
  return arithmetic_of<std::multiplies<>>(kind, "*");
}

const FunctionPtr& divide() {
  return once([] { return scalar({.name = "/"}, [](double a, double b) { return a / b; }); });
}

const FunctionPtr& remainder() {
  return once([] { return scalar({.name = "%"}, [](double a, double b) { return std::fmod(a, b); }); });
}

const FunctionPtr& power() {
  return once(
      [] { return scalar({.name = "^"}, [](double base, double exponent) { return java_power(base, exponent); }); });
}

const FunctionPtr& bitwise(Bitwise operation) {
  using Long = std::int64_t;
  static const std::array functions{
      scalar({.name = "&"}, [](Long a, Long b) { return a & b; }),
      scalar({.name = "|"}, [](Long a, Long b) { return a | b; }),
      scalar({.name = "#"}, [](Long a, Long b) { return a ^ b; }),
      scalar({.name = "<<"}, [](Long a, Long count) { return a << (count & 63); }),
      scalar({.name = ">>"}, [](Long a, Long count) { return a >> (count & 63); }),
      scalar({.name = "~"}, [](Long a) { return ~a; }),
  };
  return functions[std::to_underlying(operation)];
}

const FunctionPtr& are_integers() {
  return once([] {
    return scalar({.name = "are_integers"},
                  [](Number a, Number b) { return std::max(a.width(), b.width()) == Number::Width::int32; });
  });
}

const FunctionPtr& random_below() {
  return once([] {
    return scalar({.name = "RANDOM", .effect = Effect::random}, [](Random& random, std::int32_t bound) {
      if (bound == 0) return 0;
      const auto drawn =
          static_cast<std::int32_t>(random.below(static_cast<std::uint32_t>(std::abs(std::int64_t{bound}))));
      return bound < 0 ? -drawn : drawn;
    });
  });
}

const FunctionPtr& random_fraction() {
  return once([] {
    return scalar({.name = "random_fraction", .effect = Effect::random},
                  [](Random& random) { return random.fraction(); });
  });
}

const FunctionPtr& random_integer() {
  return once([] {
    return scalar({.name = "random_integer", .effect = Effect::random},
                  [](Random& random) { return static_cast<std::int32_t>(random.next()); });
  });
}

}  // namespace galley::kernels
