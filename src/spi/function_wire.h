#pragma once

#include "data/recipes.h"
#include "spi/function.h"

// Include this in place of data/recipes.h to send a function, or anything that holds one, such as an expression.
namespace galley {

/// Only a binder needs the reader.
template <>
struct Wire<Parameter> {
  static void put(Encoder& out, const Parameter& parameter) { out.put(parameter.kind, parameter.takes_null); }
  static void fill(Decoder& in, Parameter& parameter) { in.fill(parameter.kind, parameter.takes_null); }
};

}  // namespace galley
