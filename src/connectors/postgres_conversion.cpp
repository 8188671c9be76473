#include "connectors/postgres_conversion.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/unicode.h"
#include "connectors/hex_text.h"
#include "formats/exact_text.h"
#include "formats/sql_json.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using Base = PostgresType::Base;
using Id = SqlType::Id;

// Those of a `numeric` that leaves its digits open.
constexpr std::int64_t most_whole_digits = 131'072;
constexpr std::int64_t most_decimals = 16'383;

Value owning(const std::string& text) { return Value(std::string_view(text)); }

/// Whether an empty text, which is all that a text file has for NULL, cannot be meant as a value.
bool lacks_empty_value(Base base) {
  return base != Base::text && base != Base::padded_text && base != Base::bytea && base != Base::enumeration &&
         base != Base::other;
}

/// Of the seconds in the text of a time or an interval, without zeros at the end.
int decimals_in(std::string_view text) {
  if (!text.contains('.')) return 0;
  text.remove_prefix(text.rfind('.') + 1);
  text = text.substr(0, text.find_first_not_of("0123456789"));
  return static_cast<int>(text.find_last_not_of('0') + 1);
}

std::optional<Value> canonical_uuid(std::string_view text) {
  if (is_canonical_uuid(text)) return Value(text);
  text = trimmed(text);
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  std::string spelt;
  for (const char c : text) {
    if (c == '-') continue;
    if (spelt.size() == 8 || spelt.size() == 13 || spelt.size() == 18 || spelt.size() == 23) spelt += '-';
    spelt += ascii_lower(c);
  }
  return is_canonical_uuid(spelt) ? std::optional(owning(spelt)) : std::nullopt;
}

}  // namespace

PostgresConversion::PostgresConversion(SqlType from, const PostgresType& to)
    : to_(to),
      is_elementwise_(to.dimensions > 0 && (from.is(Id::array) || from.is(Id::null))),
      from_(is_elementwise_ ? innermost_element(from) : from) {
  if (to.dimensions > 0 && !is_elementwise_) {
    // The text of a whole array is for the server to read.
    to_.base = Base::other;
    to_.length = to_.scale = std::nullopt;
  }
  result_ = to_.base == Base::numeric ? Id::string : to_.sql_element();
}

std::optional<Value> PostgresConversion::convert(const Value& value) const {
  if (from_.is(Id::string) && value.as_string().empty()) {
    if (lacks_empty_value(to_.base) || (to_.dimensions > 0 && !is_elementwise_)) return Value();
  }
  if (to_.base == Base::numeric) return as_numeric(value);
  if (result_.is(Id::string)) return as_text(value);
  if (result_.is(Id::date) || result_.is_timestamp()) return as_time(value);
  if (from_ == result_) return value.borrowed();
  if (result_.is_floating()) return as_floating(value);
  if (result_.is(Id::binary)) {
    if (from_.kind() != Kind::string) return std::nullopt;
    const bool is_hex = from_.is(Id::string) && value.as_string().starts_with("\\x");
    return is_hex ? from_hex(value.as_string().substr(2)).transform(owning) : value.borrowed();
  }
  if (result_.is_integral() && (from_.is_integral() || from_.is_floating())) {
    const long double number = from_.is_floating() ? value.as_double() : static_cast<long double>(value.as_long());
    const long double end = result_.is(Id::smallint) ? 0x1p15L : result_.is(Id::integer) ? 0x1p31L : 0x1p63L;
    if (!(number >= -end && number < end) || (from_.is_floating() && number != std::floor(number))) return std::nullopt;
    return result_.is(Id::bigint) ? Value(static_cast<std::int64_t>(number)) : Value(static_cast<std::int32_t>(number));
  }
  return by_its_text(value);
}

std::optional<Value> PostgresConversion::by_its_text(const Value& value) const {
  return from_.is(Id::string) ? read_exactly(value.as_string(), {result_})
                              : read_exactly(sql_text(value, from_), {result_});
}

std::optional<Value> PostgresConversion::as_text(const Value& value) const {
  Value result = value.borrowed();
  if (from_.is_nested() || (!from_.is(Id::string) && (to_.base == Base::json || to_.base == Base::jsonb))) {
    std::string json;
    SqlJsonWriter().append(json, value, from_);
    result = owning(json);
  } else if (!from_.is(Id::string) && !from_.is(Id::binary)) {
    result = owning(to_.has_binary_form() ? sql_text(value, from_) : postgres_text(value, from_));
  }
  if (to_.base == Base::uuid) return canonical_uuid(result.as_string());

  const std::string_view text = result.as_string();
  if (text.contains('\0') || (!is_ascii(text) && find_invalid_utf8(text) != std::string_view::npos))
    return std::nullopt;
  if ((to_.base == Base::time || to_.base == Base::interval) && decimals_in(text) > to_.scale.value_or(6)) {
    return std::nullopt;
  }
  // The server would cut blanks off without a word.
  if (to_.length && std::cmp_greater(text.size(), *to_.length)) {
    const std::string_view counted = to_.base == Base::text ? text : text.substr(0, text.find_last_not_of(' ') + 1);
    if (std::ssize(counted) - std::ranges::count_if(counted, is_continuation) > *to_.length) return std::nullopt;
  }
  return result;
}

std::optional<Value> PostgresConversion::as_numeric(const Value& value) const {
  if (!from_.is_numeric() && !from_.is(Id::string)) return std::nullopt;
  std::string text = from_.is(Id::string) ? std::string(trimmed(value.as_string())) : sql_text(value, from_);
  const std::optional<NumberSpelling> number = spelling_of_number(text);
  if (!number) {
    const std::optional<double> special = non_finite_number(text);
    if (!special || (to_.length && !std::isnan(*special))) return std::nullopt;
    return Value(std::isnan(*special) ? "NaN" : *special > 0 ? "Infinity" : "-Infinity");
  }
  if (number->is_zero && number->has_exponent) return Value("0");
  const int scale = to_.scale.value_or(most_decimals);
  const std::int64_t whole_digits = to_.length ? std::max(*to_.length - scale, 0) : most_whole_digits;
  if (number->needed_scale > std::max(scale, 0) || number->whole_digits > whole_digits) return std::nullopt;
  if (scale < 0 && !number->is_zero) {
    const std::optional<Int128> whole = parse_decimal(text, SqlType::max_precision, 0);
    const std::optional<Int128> unit = parse_decimal(formatted("1e{}", -scale), SqlType::max_precision, 0);
    if (!whole || !unit || *whole % *unit != 0) return std::nullopt;
  }
  // So many zeros come from reading such a column, whose numbers had no one scale.
  const bool is_padded = from_.is(Id::decimal) && from_.scale() >= free_numeric_scale;
  if (to_.is_free_numeric() && is_padded && number->has_point && !number->has_exponent) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return owning(text);
}

std::optional<Value> PostgresConversion::as_floating(const Value& value) const {
  if (from_.is_floating()) {
    const double number = value.as_double();
    if (result_.is(Id::double_precision) || std::isnan(number) || static_cast<float>(number) == number) return value;
  }
  // The nearest will do if it is written as the same number, as for 0.1.
  std::optional<Value> nearest = by_its_text(value);
  if (!nearest || from_.is(Id::string)) return nearest;
  if (from_.is_integral() && static_cast<long double>(value.as_long()) == nearest->as_double()) return nearest;
  const std::optional<Value> back = read_exactly(sql_text(*nearest, result_), {from_});
  return back && same_value(*back, value) ? nearest : std::nullopt;
}

std::optional<Value> PostgresConversion::as_time(const Value& value) const {
  const bool is_date = result_.is(Id::date);
  std::optional<Value> time;
  if (from_.is(Id::string)) {
    const std::string_view text = value.as_string();
    if (equal_ignoring_case(text.substr(text.starts_with('-')), "infinity")) {
      const auto end = [&]<class Limits>(Limits) { return Value(text[0] == '-' ? Limits::min() : Limits::max()); };
      return is_date ? end(std::numeric_limits<std::int32_t>()) : end(std::numeric_limits<std::int64_t>());
    }
    time = by_its_text(value);
  } else if (is_date ? from_.is(Id::date) : from_.is_timestamp()) {
    time = value;
  } else if (from_.is_timestamp() && value.as_long() % microseconds_per_day == 0) {
    time = Value(static_cast<std::int32_t>(value.as_long() / microseconds_per_day));
  } else if (std::int64_t midnight = 0;
             from_.is(Id::date) && !__builtin_mul_overflow(value.as_long(), microseconds_per_day, &midnight)) {
    time = Value(midnight);
  }
  if (!time || side_beyond_postgres(*time, result_) != 0) return std::nullopt;
  if (time->as_long() == std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  std::int64_t unit = 1;
  for (int digits = to_.scale.value_or(6); digits < 6; ++digits) unit *= 10;
  return unit == 1 || time->as_long() % unit == 0 ? time : std::nullopt;
}

}  // namespace galley
