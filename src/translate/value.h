#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "translate/type.h"

namespace galley::translate {

/// Bounds, both included, of a number, of a BOOLEAN as 0 and 1, and of a DATE or a TIMESTAMP as days or microseconds
/// since 1970. They are exact for 64-bit integers, and rounded for DECIMALs.
struct Range {
  long double low = -std::numeric_limits<long double>::infinity();
  long double high = std::numeric_limits<long double>::infinity();

  bool contains(long double number) const { return low <= number && number <= high; }
  bool is_within(const Range& other) const { return other.low <= low && high <= other.high; }
};

/// Of all that Impala has in the type.
Range range_of(const Type& type);

/// A translated expression, and what is proved about it. The proofs let a rewrite leave its guards out.
struct Value {
  /// Nothing is proved but the type.
  Value(sql::Expr expr, const Type& type);

  /// If it is a constant integer, BOOLEAN, DATE or TIMESTAMP other than NULL, in the units of `Range`.
  std::optional<std::int64_t> whole() const;

  // Each adds a proof.
  Value held_as(const Type& in_spark) &&;
  Value within(long double low, long double high) &&;
  Value never_null(bool proved = true) &&;
  Value never_nan(bool proved = true) &&;
  Value ascii(bool proved = true) &&;

  sql::Expr expr;  ///< In Spark's dialect.
  Type type;       ///< In Impala.
  /// The type that Spark gives `expr`. To save casts it may be another than `in_spark(type)`, in which the value is the
  /// same: an integer of another width, a DECIMAL of another precision, or the type of the literal NULL. While a
  /// rewrite runs, a converted number may be held as it was before.
  Type held;
  Range range;
  bool is_null = false;
  bool may_be_null = true;
  bool may_be_nan = false;
  bool is_ascii = false;
  /// The bytes of a constant text. For the literal of a DECIMAL or a DOUBLE, its digits without an exponent.
  std::optional<std::string> text;
};

Value null_of(const Type& type);
Value truth(bool value);
/// In the smallest type that has it, like a literal of Impala.
Value literal(std::int64_t number);
/// Any bytes will do.
Value literal(std::string_view text);
/// Of a number as Impala writes it: `-1.5E3`. Throws an `Error` if no DOUBLE has it.
Value number_literal(std::string_view written);

/// Held in the very type, by a CAST if need be.
Value exact(Value value);
/// Takes back a conversion that Spark makes by itself, so that no CAST is written for it.
Value loose(Value value);
/// Held in a type that shows it as Impala does: with the right scale, and a DOUBLE as a DOUBLE.
Value settled(Value value);

/// Whether it is a known text that is not UTF-8.
bool is_malformed(const Value& text);

}  // namespace galley::translate
