#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/type.h"

// SQL's values to and from text, as Spark's casts have them. Parsing trims blanks, and gives nothing for a bad text.
namespace galley {

/// What `CAST(value AS STRING)` gives. NULL is `null`, as it is inside an array.
void append_sql_text(std::string& out, const Value& value, SqlType type);
std::string sql_text(const Value& value, SqlType type);

/// A value as a message or a plan shows it: `NULL`, `12.50`, `'text'`, `DATE '2024-05-01'`.
std::string sql_literal(const Value& value, SqlType type);

/// Room for any text of the writers below, each of which returns the end.
inline constexpr std::size_t sql_text_room = 48;
char* write_decimal(char* out, Int128 digits, int scale);
char* write_date(char* out, std::int32_t days);
char* write_timestamp(char* out, std::int64_t microseconds);

std::optional<bool> parse_sql_boolean(std::string_view text);
std::optional<std::int64_t> parse_sql_integer(std::string_view text);
std::optional<double> parse_sql_double(std::string_view text);
/// The nearest float.
std::optional<double> parse_sql_float(std::string_view text);
/// Rounded half up to the scale. Nothing if it then has more digits than the precision.
std::optional<Int128> parse_decimal(std::string_view text, int precision, int scale);
std::optional<std::int32_t> parse_date(std::string_view text);
/// Without `uses_zone`, an offset in the text is ignored, as for TIMESTAMP_NTZ.
std::optional<std::int64_t> parse_timestamp(std::string_view text, bool uses_zone = true);

/// What `CAST(text AS type)` gives, for any type that is not nested.
std::optional<Value> parse_sql_value(std::string_view text, SqlType type);

/// A type as a schema spells it, in any letter case: `decimal(10, 2)`, `ARRAY<INT>`. A list of fields, such as
/// `id INT, name STRING`, is a STRUCT. A fault is an `Error`.
SqlType parse_sql_schema(std::string_view text);

}  // namespace galley
