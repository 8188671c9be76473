#pragma once

#include "spi/sql_function.h"

// Short ways to say what a function promises of its results. tests/functions/bounds_test.cpp puts each to the test.
namespace galley {

inline ResultBounds rising(std::size_t argument = 0) { return {ResultBounds::Trend::rising, argument}; }
inline ResultBounds falling(std::size_t argument = 0) { return {ResultBounds::Trend::falling, argument}; }

template <class Cell>
ResultBounds from_to(Cell least, Cell greatest) {
  return {.least = Value(least), .greatest = Value(greatest)};
}

/// Copies that promise this.
FunctionPtr with_bounds(const FunctionPtr& function, ResultBounds bounds);
Signature with_bounds(Signature signature, ResultBounds bounds);
Resolver with_bounds(Resolver resolver, ResultBounds bounds);

}  // namespace galley
