#include "spi/function.h"

#include <numeric>

namespace galley {

Value Kernel::call(std::span<const Value> arguments, Random& random) {
  std::vector<std::uint32_t> places(arguments.size());
  std::ranges::iota(places, 0U);
  return apply({arguments.data(), places}, random);
}

Vector FirstArgument::run(std::span<const Vector> arguments, std::size_t /*rows*/, Random& /*random*/) {
  return arguments[0];
}

Value FirstArgument::apply(Operands arguments, Random& /*random*/) { return arguments[0]; }

}  // namespace galley
