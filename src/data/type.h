#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/number.h"
#include "base/portable.h"
#include "data/sql_type.h"
#include "data/value.h"

namespace galley {

/// Turns a position in an input into a place that a person can look up.
class Locator {
 public:
  virtual ~Locator() = default;
  /// `PATH:LINE`. It is called only for an error or a warning, so it may read the input again.
  virtual std::string locate(std::uint64_t position) const = 0;
  /// The same for another process, for rows that have been sent there. If it is empty, they have no place.
  virtual Portable<std::string(std::uint64_t)> locate_elsewhere() const { return {}; }
};

/// Where a row came from.
struct Origin {
  const Locator* input;
  std::uint64_t position;
};

using Int128 = __int128;

/// What the cells of a vector are.
enum class Kind : std::uint8_t {
  boolean,
  int32,
  int64,
  float64,
  number,  ///< Integer, Long or Double, row by row.
  int128,  ///< Only for SQL's DECIMALs.
  string,
  any,     ///< Boxed values: right for everything, and the slowest.
  origin,  ///< Only for `Batch::origins`.
};

struct Type {
  Kind kind = Kind::any;
  bool nullable = true;
  /// Set for all that SQL computes or reads.
  SqlType sql;

  static Type of(SqlType sql, bool nullable = true) { return {sql.kind(), nullable, sql}; }

  bool operator==(const Type&) const = default;
};

constexpr bool is_numeric(Kind kind) { return kind >= Kind::int32 && kind <= Kind::number; }

/// The narrowest kind that holds the values of both as they are.
constexpr Kind common_kind(Kind a, Kind b) {
  return a == b ? a : is_numeric(a) && is_numeric(b) ? Kind::number : Kind::any;
}

/// The narrowest kind that holds the value.
constexpr Kind kind_of(Value::Tag tag) {
  switch (tag) {
    case Value::Tag::boolean:
      return Kind::boolean;
    case Value::Tag::int32:
      return Kind::int32;
    case Value::Tag::int64:
      return Kind::int64;
    case Value::Tag::float64:
      return Kind::float64;
    case Value::Tag::string:
      return Kind::string;
    default:
      return Kind::any;
  }
}

/// `Integer`, or `Integer?` if it can be NULL.
std::string type_name(Type type);

/// The kind whose cells are `Cell`.
template <class Cell>
constexpr Kind cell_kind = [] {
  if constexpr (std::is_same_v<Cell, bool>) return Kind::boolean;
  if constexpr (std::is_same_v<Cell, std::int32_t>) return Kind::int32;
  if constexpr (std::is_same_v<Cell, std::int64_t>) return Kind::int64;
  if constexpr (std::is_same_v<Cell, double>) return Kind::float64;
  if constexpr (std::is_same_v<Cell, Number>) return Kind::number;
  if constexpr (std::is_same_v<Cell, Int128>) return Kind::int128;
  if constexpr (std::is_same_v<Cell, std::string_view>) return Kind::string;
  if constexpr (std::is_same_v<Cell, Value>) return Kind::any;
  if constexpr (std::is_same_v<Cell, Origin>) return Kind::origin;
}();

/// Calls `visitor.operator()<Cell>()` for the cells of a kind that both languages have.
decltype(auto) visit_shared_kind(Kind kind, auto&& visitor) {
  switch (kind) {
    case Kind::boolean:
      return visitor.template operator()<bool>();
    case Kind::int32:
      return visitor.template operator()<std::int32_t>();
    case Kind::int64:
      return visitor.template operator()<std::int64_t>();
    case Kind::float64:
      return visitor.template operator()<double>();
    case Kind::string:
      return visitor.template operator()<std::string_view>();
    default:
      return visitor.template operator()<Value>();
  }
}

decltype(auto) visit_tdl_kind(Kind kind, auto&& visitor) {
  return kind == Kind::number ? visitor.template operator()<Number>() : visit_shared_kind(kind, visitor);
}

decltype(auto) visit_sql_kind(Kind kind, auto&& visitor) {
  return kind == Kind::int128 ? visitor.template operator()<Int128>() : visit_shared_kind(kind, visitor);
}

/// The same for every kind that holds values, which is any but `origin`.
decltype(auto) visit_kind(Kind kind, auto&& visitor) {
  return kind == Kind::number ? visitor.template operator()<Number>() : visit_sql_kind(kind, visitor);
}

/// The same for every kind.
decltype(auto) visit_cells(Kind kind, auto&& visitor) {
  return kind == Kind::origin ? visitor.template operator()<Origin>() : visit_kind(kind, visitor);
}

/// An Int128 does not fit a value, so it is boxed as a String of 16 bytes, which sort as the numbers do.
Value box_int128(Int128 cell);
Int128 unbox_int128(const Value& value);

/// A cell as a value. A String still points at the cell's bytes.
template <class Cell>
Value boxed(const Cell& cell) {
  if constexpr (std::is_same_v<Cell, std::string_view>) {
    return Value::borrowing(cell);
  } else if constexpr (std::is_same_v<Cell, Value>) {
    return cell.borrowed();
  } else if constexpr (std::is_same_v<Cell, Int128>) {
    return box_int128(cell);
  } else {
    return Value(cell);
  }
}

/// A value as a cell of a kind that holds it. A string points at the value's bytes.
template <class Cell>
decltype(auto) unboxed(const Value& value) {
  if constexpr (std::is_same_v<Cell, bool>) return value.as_bool();
  if constexpr (std::is_same_v<Cell, std::int32_t>) return value.as_int();
  if constexpr (std::is_same_v<Cell, std::int64_t>) return value.as_long();
  if constexpr (std::is_same_v<Cell, double>) return value.as_double();
  if constexpr (std::is_same_v<Cell, Number>) return value.as_number();
  if constexpr (std::is_same_v<Cell, Int128>) return unbox_int128(value);
  if constexpr (std::is_same_v<Cell, std::string_view>) return value.as_string();
  if constexpr (std::is_same_v<Cell, Value>) return (value);
}

}  // namespace galley
