#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "data/type.h"

// PostgreSQL's types beside SQL's.
namespace galley {

/// The type of a column, without its domains.
struct PostgresType {
  enum class Base {
    boolean,
    int2,
    int4,
    int8,
    float4,
    float8,
    numeric,
    text,
    padded_text,
    bytea,
    date,
    timestamp,
    timestamptz,
    uuid,
    json,
    jsonb,
    enumeration,
    // We know these only by their texts.
    time,
    interval,
    inet,
    other,
  };

  PostgresType(std::uint32_t oid, std::int32_t modifier, bool is_enumeration);

  /// Of an array, that of its elements.
  Base base = Base::other;
  /// The `n` of `varchar(n)` and `char(n)`, or the `p` of `numeric(p, s)`.
  std::optional<int> length;
  /// The most digits after the point, of a `numeric` or of seconds.
  std::optional<int> scale;
  /// 0 unless it is an array.
  int dimensions = 0;
  std::uint32_t element_oid = 0;
  char delimiter = ',';

  bool has_binary_form() const { return base < Base::time; }
  /// A `numeric` that leaves its digits open.
  bool is_free_numeric() const { return base == Base::numeric && !length; }
  SqlType sql_element() const;
  SqlType sql() const { return in_arrays(sql_element()); }
  SqlType in_arrays(SqlType element) const;
};

/// That of the DECIMAL for a `numeric` that leaves its digits open.
inline constexpr int free_numeric_scale = 18;

/// PostgreSQL counts from 2000, and SQL from 1970.
inline constexpr std::int32_t days_until_2000 = 10'957;
inline constexpr std::int64_t microseconds_until_2000 = days_until_2000 * 86'400'000'000;

/// What is inside all the ARRAYs, if there are any.
SqlType innermost_element(SqlType type);

/// The type for a new column.
std::string postgres_type_name(SqlType type);

/// -1 if a DATE or a timestamp is before all that PostgreSQL has, 1 if it is after, and 0 for every other value.
int side_beyond_postgres(const Value& value, SqlType type);

/// The text that PostgreSQL reads as this value, which is neither NULL nor nested.
std::string postgres_text(const Value& value, SqlType type);

/// Whether it is spelt as PostgreSQL writes a `uuid`.
bool is_canonical_uuid(std::string_view text);

}  // namespace galley
