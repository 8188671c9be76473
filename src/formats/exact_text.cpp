#include "formats/exact_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/unicode.h"
#include "formats/base64.h"
#include "formats/powers_of_ten.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using Id = SqlType::Id;

std::int64_t greatest_of(SqlType integral) {
  const int bits = integral.is(Id::tinyint) ? 8 : integral.is(Id::smallint) ? 16 : integral.is(Id::integer) ? 32 : 64;
  return std::numeric_limits<std::int64_t>::max() >> (64 - bits);
}

std::optional<Value> read_number(std::string_view text, const TextType& type) {
  std::string room;
  if (type.spelling.decimal_mark) text = without_groups(text, type.spelling.decimal_mark, room).value_or("");
  const std::optional<NumberSpelling> number = spelling_of_number(text);
  if (!number) {
    if (!type.sql.is_floating()) return std::nullopt;
    return non_finite_number(text).transform([](double value) { return Value(value); });
  }
  if (type.is_inferred && (number->is_code || (number->has_exponent && type.sql.is_integral()))) return std::nullopt;
  if (type.sql.is_floating()) {
    if (type.is_inferred && fit_as_double(text) >= DoubleFit::lossy) return std::nullopt;
    Value value = *parse_sql_value(text, type.sql);
    if (std::isinf(value.as_double()) || (value.as_double() == 0 && !number->is_zero)) return std::nullopt;
    return value;
  }
  if (number->needed_scale > (type.sql.is_integral() ? 0 : type.sql.scale())) return std::nullopt;
  if (!type.sql.is_integral()) return parse_sql_value(text, type.sql);
  const std::optional<Int128> whole = parse_decimal(text, SqlType::max_precision, 0);
  const std::int64_t greatest = greatest_of(type.sql);
  if (!whole || *whole > greatest || *whole < -greatest - 1) return std::nullopt;
  return type.sql.is(Id::bigint) ? Value(static_cast<std::int64_t>(*whole)) : Value(static_cast<std::int32_t>(*whole));
}

std::optional<Value> read_time(std::string_view text, const TextType& type) {
  const std::optional<Moment> moment = read_moment(text, type.spelling.date_order);
  if (!moment) return std::nullopt;
  if (type.sql.is(Id::date)) return moment->timestamp ? std::nullopt : std::optional(Value(moment->days));
  if (moment->has_offset && type.sql.is(Id::timestamp_ntz)) return std::nullopt;
  if (moment->timestamp) return Value(*moment->timestamp);
  std::int64_t midnight = 0;
  if (__builtin_mul_overflow(moment->days, microseconds_per_day, &midnight)) return std::nullopt;
  return Value(midnight);
}

std::optional<Value> read_bytes(std::string_view text) {
  TextArena arena;
  try {
    const std::string_view bytes = decode_base64(text, arena);
    return encode_base64(bytes, arena) == text ? std::optional(Value(bytes)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The usual number: a minus or none, no leading zero, and a point between digits or none.
struct UsualNumber {
  std::int64_t digits = 0;
  int scale = 0;
  bool negative = false;

  /// The text is not empty. `longest` counts the point, and is at most 18.
  [[gnu::always_inline]] bool read(std::string_view text, std::ptrdiff_t longest) {
    negative = text[0] == '-';
    const char* const first = text.data() + negative;
    const char* const end = text.data() + text.size();
    if (end - first > longest) return false;
    const char* at = read_digits(first, end);
    if (at == first || (*first == '0' && at - first > 1)) return false;
    if (at == end) return true;
    scale = static_cast<int>(end - at - 1);
    return *at == '.' && read_digits(at + 1, end) == end;
  }

 private:
  [[gnu::always_inline]] const char* read_digits(const char* at, const char* end) {
    for (unsigned digit = 0; at != end && (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) {
      digits = digits * 10 + digit;
    }
    return at;
  }
};

/// `quickly(text, cell)` takes the usual spellings, and may decline any text.
template <class Cell>
Vector read_cells(const Vector& texts, const TextType& type, std::string_view column, auto quickly) {
  const std::span from(texts.cells<std::string_view>(), texts.size());
  VectorWriter<Cell> out(from.size());
  Cell* const cells = out.cells();
  for (std::size_t row = 0; row < from.size(); ++row) {
    const std::string_view text = from[row];
    if (!text.empty() && quickly(text, cells[row])) [[likely]]
      continue;
    if (std::is_same_v<Cell, std::string_view> && type.sql.is(Id::binary) ? texts.is_null(row) : text.empty()) {
      out.set_null(row);
      continue;
    }
    const std::optional<Value> value = read_exactly(text, type);
    if (!value) throw misfit_error(text, type, column).on_row(row);
    cells[row] = unboxed<Cell>(*value);
    if constexpr (std::is_same_v<Cell, std::string_view>) cells[row] = out.arena().copy(cells[row]);
  }
  return out.finish();
}

/// Integers and DECIMALs.
template <class Cell>
Vector read_digits(const Vector& texts, const TextType& type, std::string_view column) {
  const int scale = type.sql.is_integral() ? 0 : type.sql.scale();
  const Int128 greatest = type.sql.is_integral()
                              ? greatest_of(type.sql)
                              : Int128{long_powers_of_ten[std::min(type.sql.precision(), 18)]} *
                                        long_powers_of_ten[std::clamp(type.sql.precision() - 18, 0, 18)] -
                                    1;
  const bool takes_points = type.spelling.decimal_mark != ',';
  return read_cells<Cell>(texts, type, column, [=](std::string_view text, Cell& cell) {
    UsualNumber number;
    if (!number.read(text, SqlType::max_int64_precision) || (number.scale > 0 && !takes_points)) return false;
    const auto zeros = static_cast<std::size_t>(scale - number.scale);
    if (zeros >= long_powers_of_ten.size()) return false;
    const Int128 size = Int128{number.digits} * long_powers_of_ten[zeros];
    cell = static_cast<Cell>(number.negative ? -size : size);
    return size <= greatest;
  });
}

Vector read_doubles(const Vector& texts, const TextType& type, std::string_view column) {
  const bool is_usual = type.sql.is(Id::double_precision) && type.spelling.decimal_mark != ',';
  return read_cells<double>(texts, type, column, [=](std::string_view text, double& cell) {
    // So few digits and their power of ten are exact as doubles, so the quotient is rounded correctly.
    UsualNumber number;
    if (!is_usual || !number.read(text, std::numeric_limits<double>::digits10)) return false;
    const double size = static_cast<double>(number.digits) / static_cast<double>(long_powers_of_ten[number.scale]);
    cell = number.negative ? -size : size;
    return true;
  });
}

bool has_iso_date(std::string_view text) { return text[4] == '-' && text[7] == '-' && is_digit(text[9]); }

bool read_usual_date(std::string_view text, std::int32_t& cell) {
  const std::optional<std::int32_t> days = text.size() == 10 && has_iso_date(text) ? parse_date(text) : std::nullopt;
  cell = days.value_or(0);
  return days.has_value();
}

/// With seconds, and at most six digits of their fraction and a `Z`.
bool read_usual_timestamp(std::string_view text, std::int64_t& cell) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.size() < 19 || text.size() > 26 || !has_iso_date(text) || text[13] != ':' || text[16] != ':') return false;
  if (text.size() > 19 && (text[19] != '.' || !std::ranges::all_of(text.substr(20), is_digit))) return false;
  const std::optional<std::int64_t> time = is_digit(text[18]) ? parse_timestamp(text) : std::nullopt;
  cell = time.value_or(0);
  return time.has_value();
}

}  // namespace

std::optional<Value> read_exactly(std::string_view text, const TextType& type) {
  if (type.sql.is(Id::string)) return Value(text);
  if (type.sql.is(Id::binary)) return read_bytes(text);
  text = trimmed(text);
  if (type.sql.is_numeric()) return read_number(text, type);
  if (type.sql.is(Id::date) || type.sql.is_timestamp()) return read_time(text, type);
  if (type.sql.is(Id::boolean) && type.is_inferred && !truth_word(text)) return std::nullopt;
  return parse_sql_value(text, type.sql);
}

Error misfit_error(std::string_view text, const TextType& type, std::string_view column) {
  const auto fits_with = [&](Spelling spelling) {
    return !type.sql.is_nested() && read_exactly(text, {type.sql, spelling, type.is_inferred}).has_value();
  };
  if (type.spelling.date_order == DateOrder::unknown && !type.sql.is_numeric() &&
      fits_with({.date_order = DateOrder::day_first})) {
    // It is the script that lacks something, so the row is not one to reject.
    return Error(Code::script, "{} in the column {} could have its day or its month first", shown(text), column)
        .hint("set the option date_order to 'DMY' or 'MDY'");
  }
  const bool has_other_mark =
      type.sql.is_numeric() && (fits_with({.decimal_mark = '.'}) || fits_with({.decimal_mark = ','}));
  Error error(
      Code::data, "{} does not fit the column {}, which is {}{}", shown(text), column, type.sql.name(),
      has_other_mark ? "; the option decimal_mark, '.' or ',', says how numbers with separators are meant" : "");
  return error.hint(type.is_inferred
                        ? "the type comes from a sample: give the types in the option schema, or set sample to 'all'"
                        : "give it a type that holds the value, such as STRING, in the option schema");
}

Vector read_exactly(const Vector& texts, const TextType& type, std::string_view column) {
  if (type.sql.is(Id::string)) return texts;
  if (type.sql.is_floating()) return read_doubles(texts, type, column);
  if (type.sql.is(Id::date)) return read_cells<std::int32_t>(texts, type, column, read_usual_date);
  if (type.sql.is_timestamp()) return read_cells<std::int64_t>(texts, type, column, read_usual_timestamp);
  if (type.sql.is(Id::boolean)) {
    return read_cells<bool>(texts, type, column, [](std::string_view text, bool& cell) {
      cell = text == "true";
      return cell || text == "false";
    });
  }
  return visit_sql_kind(type.sql.kind(), [&]<class Cell>() {
    if constexpr (std::is_same_v<Cell, std::int32_t> || std::is_same_v<Cell, std::int64_t> ||
                  std::is_same_v<Cell, Int128>) {
      if (type.sql.is_numeric()) return read_digits<Cell>(texts, type, column);
    }
    return read_cells<Cell>(texts, type, column, [](std::string_view, Cell&) { return false; });
  });
}

}  // namespace galley
