#include "sql/literals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/sql_text.h"
#include "sql/types.h"

namespace galley::sql {
namespace {

using Id = SqlType::Id;
using Unit = SqlType::Unit;

ExprPtr parsed(std::string_view text, SqlType type) {
  const std::optional<Value> value = parse_sql_value(text, type);
  if (!value) throw Error(Code::script, "{} is not a valid {}", shown(text), type.name());
  return constant(*value, type);
}

ExprPtr number_of(std::string_view text, SqlType type) {
  const std::optional<Value> value = parse_sql_value(text, type);
  if (!value || (type.is_floating() && std::isinf(value->as_double()))) {
    throw Error(Code::script, "the number {} is outside the range of {}", shown(text), type.name());
  }
  return constant(*value, type);
}

/// It has just the digits that are written, but for leading zeros.
ExprPtr decimal_of(std::string_view text) {
  const std::size_t exponent_at = std::min(text.find('E'), text.size());
  const std::string_view digits = text.substr(0, exponent_at);
  const std::size_t point = digits.find('.');
  constexpr std::int64_t far = 1 << 30;
  const std::int64_t exponent =
      exponent_at == text.size() ? 0 : parse_sql_integer(text.substr(exponent_at + 1)).value_or(far);
  const std::int64_t scale =
      (point == digits.npos ? 0 : std::ssize(digits.substr(point + 1))) - std::clamp(exponent, -far, far);
  const std::int64_t significant =
      std::ranges::count_if(digits.substr(std::min(digits.find_first_of("123456789"), digits.size())), is_digit);
  const std::int64_t precision = std::max({significant - std::min<std::int64_t>(scale, 0), scale, std::int64_t{1}});
  if (precision > SqlType::max_precision) {
    throw Error(Code::script, "the number {} has more than {} digits", shown(text), SqlType::max_precision);
  }
  return number_of(text, SqlType::decimal(static_cast<int>(precision), std::max(static_cast<int>(scale), 0)));
}

ExprPtr number(std::string_view text) {
  if (text.ends_with("BD")) return decimal_of(text.substr(0, text.size() - 2));
  constexpr std::array<std::pair<char, Id>, 5> suffixes{
      {{'Y', Id::tinyint}, {'S', Id::smallint}, {'L', Id::bigint}, {'F', Id::real}, {'D', Id::double_precision}}};
  for (const auto& [suffix, type] : suffixes) {
    if (text.ends_with(suffix)) return number_of(text.substr(0, text.size() - 1), type);
  }
  if (text.contains('E')) return number_of(text, Id::double_precision);
  const std::optional<std::int64_t> whole = text.contains('.') ? std::nullopt : parse_sql_integer(text);
  if (!whole) return decimal_of(text);
  if (!std::in_range<std::int32_t>(*whole)) return constant(Value(*whole), Id::bigint);
  return constant(Value(static_cast<std::int32_t>(*whole)), Id::integer);
}

struct IntervalUnit {
  std::string_view name;
  Unit field;
  /// In months or in microseconds.
  std::int64_t size;
};

constexpr std::array<IntervalUnit, 9> interval_units{{
    {"YEAR", Unit::year, 12},
    {"MONTH", Unit::month, 1},
    {"WEEK", Unit::day, 604'800'000'000},
    {"DAY", Unit::day, 86'400'000'000},
    {"HOUR", Unit::hour, 3'600'000'000},
    {"MINUTE", Unit::minute, 60'000'000},
    {"SECOND", Unit::second, 1'000'000},
    {"MILLISECOND", Unit::second, 1'000},
    {"MICROSECOND", Unit::second, 1},
}};

/// In months or in microseconds.
Int128 length_of(const std::string& text, const IntervalUnit& unit) {
  if (unit.name == "SECOND") {
    if (const std::optional<Int128> nanoseconds = parse_decimal(text, 28, 9)) return *nanoseconds / 1000;
  } else if (const std::optional<std::int64_t> count = parse_sql_integer(text)) {
    return Int128{*count} * unit.size;
  }
  throw Error(Code::script, "{} is not a valid number of {}s for an interval", shown(text), lower_cased(unit.name));
}

ExprPtr interval(const std::vector<Expr>& parts) {
  Int128 length = 0;
  Unit first = Unit::second;
  Unit last = Unit::year;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    const std::string& name = parts[i + 1].text;
    const auto* const unit = std::ranges::find(interval_units, name, &IntervalUnit::name);
    if (unit == interval_units.end()) return parsed(parts[i].text, parse_sql_schema("INTERVAL " + name));
    length += length_of(parts[i].text, *unit);
    first = std::min(first, unit->field);
    last = std::max(last, unit->field);
  }
  const bool of_months = first <= Unit::month;
  if (of_months && last > Unit::month) {
    throw Error(Code::script, "an interval cannot mix years or months with shorter units").hint("add two intervals");
  }
  const SqlType type = SqlType::interval(first, last);
  const auto months = static_cast<std::int32_t>(length);
  const auto microseconds = static_cast<std::int64_t>(length);
  if (length != (of_months ? months : microseconds)) {
    throw Error(Code::script, "the interval is outside the range of {}", type.name());
  }
  return constant(of_months ? Value(months) : Value(microseconds), type);
}

}  // namespace

ExprPtr bind_literal(const Expr& literal) {
  switch (literal.form) {
    case Expr::Form::boolean:
      return constant(Value(literal.text == "true"), Id::boolean);
    case Expr::Form::number:
      return number(literal.text);
    case Expr::Form::string:
      return constant(Value(literal.text), Id::string);
    case Expr::Form::binary:
      return constant(Value(literal.text), Id::binary);
    case Expr::Form::typed:
      return parsed(literal.text, type_of(*literal.type));
    case Expr::Form::interval:
      return interval(literal.args);
    default:
      return constant(Value(), Id::null);
  }
}

}  // namespace galley::sql
