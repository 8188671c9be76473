#include "spi/scalar.h"

#include <algorithm>

namespace galley::scalar_detail {
namespace {

bool takes_null(std::span<const Parameter> parameters, std::size_t argument) {
  return parameters[std::min(argument, parameters.size() - 1)].takes_null;
}

}  // namespace

std::unique_ptr<bool[]> rows_to_call(std::span<const Parameter> parameters, std::span<const Vector> arguments,
                                     std::size_t rows) {
  std::unique_ptr<bool[]> called;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool* const valid = arguments[i].validity();
    if (!valid || takes_null(parameters, i)) continue;
    if (called) {
      std::transform(valid, valid + rows, called.get(), called.get(), std::bit_and<>());
    } else {
      called = std::make_unique_for_overwrite<bool[]>(rows);
      std::copy_n(valid, rows, called.get());
    }
  }
  return called;
}

FunctionPtr assemble(Declaration declaration, std::span<const Parameter> parameters, bool variadic, Type result,
                     Portable<std::unique_ptr<Kernel>()> make_kernel) {
  Function function{.name = std::move(declaration.name),
                    .doc = std::move(declaration.doc),
                    .example = std::move(declaration.example),
                    .effect = declaration.effect,
                    .parameters = {parameters.begin(), parameters.end()},
                    .variadic = variadic,
                    .result = result,
                    .make_kernel = std::move(make_kernel),
                    .bounds = std::move(declaration.bounds)};
  for (std::size_t i = 0; i < declaration.readers.size(); ++i) function.parameters[i].reader = declaration.readers[i];
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace galley::scalar_detail
