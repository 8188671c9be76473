#pragma once

#include <vector>

#include "data/ordering.h"
#include "functions/sql_signatures.h"

// What the functions of arrays, maps and structs share, and the aggregates that keep values.
namespace galley {

using Values = std::vector<Value>;

/// SQL's order of the values of one type.
struct ValueOrder {
  bool operator()(const Value& a, const Value& b) const {
    if (a.tag() != b.tag() || !a.is_number()) return std::is_lt(compare_values(a, b));
    return a.tag() == Value::Tag::float64 ? is_less(a.as_double(), b.as_double()) : a.as_long() < b.as_long();
  }
};

/// As `common_type`, but a text is not taken for another type, and the result can be compared.
std::optional<SqlType> comparable_type(SqlType a, SqlType b);

/// The type of an argument that is to be an array. A bare NULL is an array of them.
std::optional<SqlType> as_array(SqlType type);

/// The length of an array that is about to be built. Past `max_array_length` it is an error.
std::size_t checked_length(Int128 length);

/// A map of key, value, key ... A key that is NULL or comes twice is an error.
Value checked_map(Values entries, SqlType type);

/// The type of a map. Keys that cannot be compared are an error.
SqlType checked_map_type(SqlType key, SqlType value);

}  // namespace galley
