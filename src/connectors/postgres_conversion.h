#pragma once

#include <optional>

#include "connectors/postgres_types.h"

// SQL's values as those of a column in PostgreSQL. Where a cast would round or cut, a value does not fit.
namespace galley {

class PostgresConversion {
 public:
  PostgresConversion(SqlType from, const PostgresType& to);

  /// Whether only the server can read the values, from their texts.
  bool needs_text() const { return !to_.has_binary_form() || (to_.dimensions > 0 && !is_elementwise_); }
  /// Whether the values are ARRAYs, whose elements are converted.
  bool is_elementwise() const { return is_elementwise_; }
  /// Of what is converted: the values, or those elements.
  SqlType from() const { return from_; }
  /// Of the results. A `numeric` is its text, and the least and the greatest time stand for the infinities.
  SqlType result_type() const { return result_; }

  /// The value is not NULL, but an empty text can become NULL. Nothing if it does not fit. The result may borrow.
  std::optional<Value> convert(const Value& value) const;

 private:
  std::optional<Value> as_text(const Value& value) const;
  std::optional<Value> as_numeric(const Value& value) const;
  std::optional<Value> as_floating(const Value& value) const;
  std::optional<Value> as_time(const Value& value) const;
  std::optional<Value> by_its_text(const Value& value) const;

  PostgresType to_;
  bool is_elementwise_;
  SqlType from_, result_;
};

}  // namespace galley
