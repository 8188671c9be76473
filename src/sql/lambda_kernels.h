#pragma once

#include <span>
#include <vector>

#include "plan/expr.h"

namespace galley::sql {

/// The functions that run a lambda, each with its own arguments and the lambda's parameters.
enum class HigherOrder {
  apply,             ///< (x), x -> result
  fold,              ///< (array, start), (state, element) -> state
  sort,              ///< (array), (a, b) -> a negative INT if a comes first
  transform,         ///< (array), (element[, index]) -> element
  filter,            ///< (array), (element[, index]) -> BOOLEAN
  zip_with,          ///< (array, array), (a, b) -> element
  map_filter,        ///< (map), (key, value) -> BOOLEAN
  transform_keys,    ///< (map), (key, value) -> key
  transform_values,  ///< (map), (key, value) -> value
  map_zip_with,      ///< (map, map), (key, a, b) -> value
};

/// A lambda that reads nothing but its inputs: first its parameters, and then what it takes from the row.
struct ClosedLambda {
  ExprPtr body;
  std::vector<Column> inputs;
  std::size_t parameters = 0;
};

/// `arguments` are the function's own, and then those that the lambda takes from the row.
FunctionPtr running_lambda(HigherOrder function, const ClosedLambda& lambda, std::span<const SqlType> arguments,
                           SqlType result);

}  // namespace galley::sql
