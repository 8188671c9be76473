#include "functions/sql_moments.h"

#include "base/unicode.h"
#include "formats/sql_text.h"

namespace galley {

void fail_out_of_range(SqlType type, Int128 amount, std::string_view unit) {
  throw Error(Code::data, "{} {} overflow {}", amount, unit, type.name());
}

SqlZone::SqlZone(std::string_view name) : zone_(name) {
  const auto start_of_1970 = parse_timestamp(formatted("1970-01-01 00:00:00 {}", name));
  if (!start_of_1970 || name.empty() || trimmed(name) != name) {
    throw Error(Code::data, "there is no time zone {}", shown(name))
        .hint("give a region, such as Europe/Paris, or an offset, such as +01:00");
  }
  if (zone_.id() == "GMT") offset_ = -*start_of_1970 / microseconds_per_second;
}

std::int64_t SqlZone::from_utc(std::int64_t micros) {
  const Int128 ahead = offset_ + zone_.offset_at(floor_div(micros, microseconds_per_second));
  return fitting_timestamp(micros + ahead * microseconds_per_second);
}

std::int64_t SqlZone::to_utc(Int128 micros) {
  const std::int64_t seconds = floor_div(fitting_timestamp(micros), microseconds_per_second);
  const Int128 ahead = offset_ + seconds - zone_.seconds_at({seconds});
  return fitting_timestamp(micros - ahead * microseconds_per_second);
}

}  // namespace galley
