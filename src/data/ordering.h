#pragma once

#include <cmath>
#include <compare>

#include "data/sql_type.h"
#include "data/type.h"

// SQL's order of values. It follows from the cells alone, whatever type they stand for.
namespace galley {

/// Of two values of one type. NULL is the least, and arrays go by their elements.
std::weak_ordering compare_values(const Value& a, const Value& b);

/// Texts go by their bytes. NaN equals itself and is the greatest Double, and -0.0 equals 0.0.
template <class Cell>
bool is_less(const Cell& a, const Cell& b) {
  if constexpr (std::is_same_v<Cell, double>) {
    return !std::isnan(a) & !(a >= b);
  } else if constexpr (std::is_same_v<Cell, Value> || std::is_same_v<Cell, Number>) {
    return std::is_lt(compare_values(boxed(a), boxed(b)));
  } else {
    return a < b;
  }
}

template <class Cell>
bool is_equal(const Cell& a, const Cell& b) {
  if constexpr (std::is_same_v<Cell, double>) {
    return (a == b) | ((a != a) & (b != b));
  } else if constexpr (std::is_same_v<Cell, Value> || std::is_same_v<Cell, Number>) {
    return std::is_eq(compare_values(boxed(a), boxed(b)));
  } else {
    return a == b;
  }
}

/// Whether values of the type can be compared. Those that hold a MAP cannot.
bool has_order(SqlType type);

/// One value for all those that are equal in this order: 0.0 for -0.0, in arrays too. Keys go through it.
Value normalized(const Value& value);

}  // namespace galley
