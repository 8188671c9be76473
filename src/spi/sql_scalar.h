#pragma once

#include "spi/scalar.h"
#include "spi/sql_function.h"

namespace galley {

/// A signature from code for one row, as `scalar` takes it. The code's types are the cells of these types.
template <class Code>
Signature signature(std::vector<SqlType> parameters, SqlType result, Code code, Effect effect = Effect::none) {
  return {std::move(parameters), returning(scalar({.effect = effect}, std::move(code)), result)};
}

}  // namespace galley
