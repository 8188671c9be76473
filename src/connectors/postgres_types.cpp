#include "connectors/postgres_types.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/hex_text.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using Base = PostgresType::Base;
using Id = SqlType::Id;

struct BuiltIn {
  std::uint32_t oid;
  Base base;
  Id sql = Id::string;
  /// Set if a new column of that SQL type gets this one.
  std::string_view name;
};

constexpr auto built_in = std::to_array<BuiltIn>({
    {16, Base::boolean, Id::boolean, "boolean"},
    {21, Base::int2, Id::smallint, "smallint"},
    {23, Base::int4, Id::integer, "integer"},
    {20, Base::int8, Id::bigint, "bigint"},
    {700, Base::float4, Id::real, "real"},
    {701, Base::float8, Id::double_precision, "double precision"},
    {25, Base::text, Id::string, "text"},
    {17, Base::bytea, Id::binary, "bytea"},
    {1082, Base::date, Id::date, "date"},
    {1114, Base::timestamp, Id::timestamp_ntz, "timestamp"},
    {1184, Base::timestamptz, Id::timestamp, "timestamptz"},
    {1700, Base::numeric},
    {1043, Base::text},
    {1042, Base::padded_text},
    {2950, Base::uuid},
    {114, Base::json},
    {3802, Base::jsonb},
    {1083, Base::time},
    {1266, Base::time},
    {1186, Base::interval},
    {869, Base::inet},
});

std::string date_text(std::int64_t days, std::string_view time) {
  const Date date = date_of(days);
  return formatted("{:04}-{:02}-{:02}{}{}", date.year > 0 ? date.year : 1 - date.year, date.month, date.day, time,
                   date.year > 0 ? "" : " BC");
}

std::string clock_text(std::uint64_t microseconds) {
  const std::uint64_t seconds = microseconds / microseconds_per_second, rest = microseconds % microseconds_per_second;
  return formatted("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                   rest == 0 ? "" : formatted(".{:06}", rest));
}

}  // namespace

PostgresType::PostgresType(std::uint32_t oid, std::int32_t modifier, bool is_enumeration) {
  const auto* known = std::ranges::find(built_in, oid, &BuiltIn::oid);
  base = known != built_in.end() ? known->base : is_enumeration ? Base::enumeration : Base::other;
  if (modifier < 0) return;
  // A modifier that is a length counts the four bytes of the length too.
  if (base == Base::text || base == Base::padded_text) length = modifier - 4;
  if (base == Base::numeric) {
    length = (modifier - 4) >> 16;
    // The scale is a signed number of 11 bits.
    scale = (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;
  }
  if (base == Base::timestamp || base == Base::timestamptz || base == Base::time || base == Base::interval) {
    scale = std::min(modifier & 0xffff, 6);
  }
}

SqlType PostgresType::sql_element() const {
  if (is_free_numeric()) return SqlType::decimal(SqlType::max_precision, free_numeric_scale);
  if (base == Base::numeric) {
    const int decimals = std::max(*scale, 0), digits = std::max(*length - *scale, 0) + decimals;
    return digits <= SqlType::max_precision ? SqlType::decimal(digits, decimals) : Id::string;
  }
  const auto* known = std::ranges::find(built_in, base, &BuiltIn::base);
  return known == built_in.end() ? Id::string : known->sql;
}

SqlType PostgresType::in_arrays(SqlType element) const {
  for (int i = 0; i < dimensions; ++i) element = SqlType::array(element);
  return element;
}

SqlType innermost_element(SqlType type) { return type.is(Id::array) ? innermost_element(type.element()) : type; }

std::string postgres_type_name(SqlType type) {
  if (innermost_element(type).is_nested()) return "jsonb";
  if (type.is(Id::array)) return postgres_type_name(type.element()) + "[]";
  if (type.is(Id::decimal)) return formatted("numeric({},{})", type.precision(), type.scale());
  if (type.is_interval()) return "interval";
  const auto* known = std::ranges::find(built_in, type.is(Id::tinyint) ? Id::smallint : type.id(), &BuiltIn::sql);
  return std::string(known == built_in.end() ? "text" : known->name);
}

int side_beyond_postgres(const Value& value, SqlType type) {
  constexpr std::int64_t first_day = days_of(-4713, 11, 24), last_day = days_of(5'874'897, 12, 31);
  if (type.is_timestamp()) return value.as_long() < first_day * microseconds_per_day ? -1 : 0;
  return !type.is(Id::date) ? 0 : value.as_int() < first_day ? -1 : value.as_int() > last_day ? 1 : 0;
}

std::string postgres_text(const Value& value, SqlType type) {
  if (const int side = side_beyond_postgres(value, type)) return side < 0 ? "-infinity" : "infinity";
  if (type.is(Id::binary)) return bytea_text(value.as_string());
  if (type.is(Id::date)) return date_text(value.as_int(), "");
  if (type.is_timestamp()) {
    const std::string clock = clock_text(floor_mod(value.as_long(), microseconds_per_day));
    return date_text(floor_div(value.as_long(), microseconds_per_day),
                     " " + clock + (type.is(Id::timestamp) ? "+00" : ""));
  }
  if (type.is(Id::year_month_interval)) return formatted("{} months", value.as_int());
  if (type.is(Id::day_time_interval)) {
    const std::int64_t rest = value.as_long() % microseconds_per_day;
    return formatted("{} days {}{}", value.as_long() / microseconds_per_day, rest < 0 ? '-' : '+',
                     clock_text(std::abs(rest)));
  }
  return sql_text(value, type);
}

bool is_canonical_uuid(std::string_view text) {
  return std::ranges::equal(text, std::string_view("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"), [](char c, char pattern) {
    return pattern == '-' ? c == '-' : is_digit(c) || (c >= 'a' && c <= 'f');
  });
}

}  // namespace galley
