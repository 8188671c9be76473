#include "functions/sql_keys.h"

#include <cmath>

#include "data/recipes.h"
#include "functions/operators.h"
#include "spi/sql_scalar.h"

namespace galley::kernels {
namespace {

template <class Cell>
FunctionPtr wrapping_of(char sign) {
  const auto made = scalar({.name = formatted("wrapping({})", sign)}, [sign](Cell a, Cell b) {
    const auto x = static_cast<std::make_unsigned_t<Cell>>(a);
    const auto y = static_cast<std::make_unsigned_t<Cell>>(b);
    return static_cast<Cell>(sign == '+' ? x + y : sign == '-' ? x - y : x * y);
  });
  return with_recipe(made, wrapping_of<Cell>, sign);
}

}  // namespace

FunctionPtr wrapping(char sign, SqlType result) {
  return returning(result.kind() == Kind::int32 ? wrapping_of<std::int32_t>(sign) : wrapping_of<std::int64_t>(sign),
                   result);
}

const FunctionPtr& is_minus_zero() {
  return once([] {
    return returning(scalar({.name = "is_minus_zero"}, [](double x) { return x == 0 && std::signbit(x); }),
                     SqlType::Id::boolean);
  });
}

}  // namespace galley::kernels
