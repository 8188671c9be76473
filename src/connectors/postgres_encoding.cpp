#include "connectors/postgres_encoding.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <ranges>

#include "base/bytes.h"
#include "base/joined.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/hex_text.h"
#include "connectors/postgres_decoding.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using Base = PostgresType::Base;
using Id = SqlType::Id;

constexpr std::int32_t null_size = -1;

template <class Integer>
void put(std::string& out, std::type_identity_t<Integer> value) {
  append_plain(out, std::byteswap(value));
}

/// What `write` appends, after its size.
void put_field(std::string& out, const auto& write) {
  put<std::int32_t>(out, 0);
  const std::size_t start = out.size();
  write();
  const std::int32_t size = std::byteswap(static_cast<std::int32_t>(out.size() - start));
  std::memcpy(out.data() + start - sizeof size, &size, sizeof size);
}

template <class Cell>
void put_time(std::string& out, Cell since_1970, Cell until_2000) {
  const bool is_infinite =
      since_1970 == std::numeric_limits<Cell>::min() || since_1970 == std::numeric_limits<Cell>::max();
  put<Cell>(out, is_infinite ? since_1970 : since_1970 - until_2000);
}

/// The text is that of a number which the column holds.
void put_numeric(std::string& out, std::string_view text) {
  const auto put_head = [&](std::int64_t digits, std::int64_t weight, NumericSign sign, std::int64_t scale) {
    for (const std::int64_t word : {digits, weight, std::int64_t{std::to_underlying(sign)}, scale}) {
      put<std::uint16_t>(out, static_cast<std::uint16_t>(word));
    }
  };
  const bool is_negative = text.starts_with('-');
  if (text == "NaN") return put_head(0, 0, NumericSign::nan, 0);
  if (text.ends_with('y')) return put_head(0, 0, is_negative ? NumericSign::minus_infinity : NumericSign::infinity, 0);
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  std::int64_t exponent = 0;
  if (const auto mark = std::ranges::find(text, 'e', ascii_lower); mark != text.end()) {
    exponent = parse_long({mark + 1, text.end()}).value_or(0);
    text = {text.begin(), mark};
  }
  const auto point = static_cast<std::int64_t>(std::min(text.find('.'), text.size()));
  // The power of ten that the character at a place stands for.
  const auto power_at = [&](std::int64_t place) { return exponent + point - place - (place < point); };
  constexpr std::int64_t greatest_scale = 0x3FFF;
  const std::int64_t scale = std::clamp<std::int64_t>(-power_at(std::ssize(text) - 1), 0, greatest_scale);
  if (text.find_first_not_of("0.") == std::string_view::npos) return put_head(0, 0, NumericSign::plus, scale);

  const auto first = static_cast<std::int64_t>(text.find_first_not_of("0."));
  const auto last = static_cast<std::int64_t>(text.find_last_not_of("0."));
  const std::int64_t weight = floor_div(power_at(first), 4);
  put_head(weight - floor_div(power_at(last), 4) + 1, weight, is_negative ? NumericSign::minus : NumericSign::plus,
           scale);
  int group = 0;
  for (std::int64_t place = first; place <= last; ++place) {
    if (place == point) continue;
    static constexpr std::array tens{1, 10, 100, 1000};
    const std::int64_t power = floor_mod(power_at(place), 4);
    group += (text[place] - '0') * tens[power];
    if (power == 0 || place == last) put<std::uint16_t>(out, std::exchange(group, 0));
  }
}

void put_uuid(std::string& out, std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  out += *from_hex(digits);
}

/// The value is a result of `PostgresConversion`.
void put_value(std::string& out, const Value& value, Base base) {
  if (value.is_null()) return put<std::int32_t>(out, null_size);
  put_field(out, [&] {
    switch (base) {
      case Base::boolean:
        return out.push_back(value.as_bool());
      case Base::int2:
        return put<std::int16_t>(out, static_cast<std::int16_t>(value.as_int()));
      case Base::int4:
        return put<std::int32_t>(out, value.as_int());
      case Base::int8:
        return put<std::int64_t>(out, value.as_long());
      case Base::float4:
        return put<std::int32_t>(out, std::bit_cast<std::int32_t>(static_cast<float>(value.as_double())));
      case Base::float8:
        return put<std::int64_t>(out, std::bit_cast<std::int64_t>(value.as_double()));
      case Base::numeric:
        return put_numeric(out, value.as_string());
      case Base::date:
        return put_time(out, value.as_int(), days_until_2000);
      case Base::timestamp:
      case Base::timestamptz:
        return put_time(out, value.as_long(), microseconds_until_2000);
      case Base::uuid:
        return put_uuid(out, value.as_string());
      default:
        // The version of its format.
        if (base == Base::jsonb) out += '\1';
        out += value.as_string();
    }
  });
}

/// The same, as a text.
std::string spelt(const Value& value, SqlType type) {
  const bool is_infinity = type.is_timestamp() && value.as_long() == std::numeric_limits<std::int64_t>::max();
  return is_infinity ? "infinity" : postgres_text(value, type);
}

bool has_shape(const Value& value, std::span<const std::size_t> lengths) {
  if (lengths.empty()) return true;
  return value.is_array() && value.items().size() == lengths[0] &&
         std::ranges::all_of(value.items(), [&](const Value& item) { return has_shape(item, lengths.subspan(1)); });
}

}  // namespace

PostgresEncoder::PostgresEncoder(const PostgresTable& table, std::span<const Field> fields) : table_(table) {
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const PostgresColumn& column = table.column(fields[field].name);
    if (column.is_generated) continue;
    const SqlType type = fields[field].type.sql;
    targets_.push_back({field, type, &column, PostgresConversion(type, column.type)});
    is_binary_ = is_binary_ && !targets_.back().conversion.needs_text();
  }
  if (targets_.empty()) throw Error(Code::script, "there is no column to write to {}", table.title);
}

std::string PostgresEncoder::statement() const {
  const auto name_of = [](const Target& target) { return postgres_identifier(target.column->name); };
  const std::string names = joined(targets_ | std::views::transform(name_of));
  return formatted("COPY {} ({}) FROM STDIN (FORMAT {})", table_.sql_name, names, is_binary_ ? "binary" : "text");
}

std::string_view PostgresEncoder::header() const { return is_binary_ ? binary_copy_header : ""; }

std::string_view PostgresEncoder::trailer() const { return is_binary_ ? binary_copy_trailer : ""; }

void PostgresEncoder::append(std::string& out, const Batch& batch, std::size_t row) const {
  if (is_binary_) put<std::int16_t>(out, static_cast<std::int16_t>(targets_.size()));
  for (const Target& target : targets_) {
    const Value value = batch.columns[target.field].borrow(row);
    if (is_binary_) {
      append_binary(out, value, target);
    } else {
      append_text(out, value, target);
      out += &target == &targets_.back() ? '\n' : '\t';
    }
  }
}

Error PostgresEncoder::misfit(const Value& value, SqlType type, const Target& target) const {
  return {Code::data,
          "{} does not fit the column {} of {}, which is {}",
          shown(from_utf8_lossy(sql_text(value, type))),
          shown(target.column->name),
          table_.title,
          target.column->type_name};
}

Value PostgresEncoder::converted(const Value& value, const Target& target) const {
  if (value.is_null()) return {};
  std::optional<Value> result = target.conversion.convert(value);
  if (result) return std::move(*result);
  const SqlType from = target.conversion.from();
  const bool is_rounding = from.is_numeric() && target.column->type.sql_element().is_numeric();
  throw misfit(value, from, target).hint(is_rounding ? "nothing is rounded unasked: use round or CAST" : "");
}

/// The length of each dimension, and none for an empty array.
std::vector<std::size_t> PostgresEncoder::shape_of(const Value& array, const Target& target) const {
  std::vector<std::size_t> lengths;
  if (array.items().empty()) return lengths;
  const Value* first = &array;
  for (SqlType type = target.type; type.is(Id::array); type = type.element()) {
    lengths.push_back(first->is_array() ? first->items().size() : 0);
    if (lengths.back() == 0) break;
    first = first->items().data();
  }
  if (lengths.back() > 0 && has_shape(array, lengths)) return lengths;
  throw misfit(array, target.type, target).note("the arrays inside an array must all have one length, other than 0");
}

void PostgresEncoder::append_binary(std::string& out, const Value& value, const Target& target) const {
  if (value.is_null() || !target.conversion.is_elementwise()) return append_binary_elements(out, value, 0, target);
  const std::vector<std::size_t> lengths = shape_of(value, target);
  put_field(out, [&] {
    put<std::uint32_t>(out, static_cast<std::uint32_t>(lengths.size()));
    // The server finds out for itself whether there are NULLs.
    put<std::uint32_t>(out, 0);
    put<std::uint32_t>(out, target.column->type.element_oid);
    for (const std::size_t length : lengths) {
      put<std::uint32_t>(out, static_cast<std::uint32_t>(length));
      put<std::uint32_t>(out, 1);
    }
    if (!lengths.empty()) append_binary_elements(out, value, lengths.size(), target);
  });
}

void PostgresEncoder::append_binary_elements(std::string& out, const Value& value, std::size_t depth,
                                             const Target& target) const {
  if (depth == 0) return put_value(out, converted(value, target), target.column->type.base);
  for (const Value& item : value.items()) append_binary_elements(out, item, depth - 1, target);
}

void PostgresEncoder::append_text(std::string& out, const Value& value, const Target& target) const {
  std::string text;
  if (!value.is_null() && target.conversion.is_elementwise()) {
    append_text_elements(text, value, std::max<std::size_t>(shape_of(value, target).size(), 1), target);
  } else if (const Value result = converted(value, target); !result.is_null()) {
    text = spelt(result, target.conversion.result_type());
  } else {
    out += "\\N";
  }
  for (const char c : text) {
    const char letter = c == '\\' ? c : c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : '\0';
    if (letter) out += '\\';
    out += letter ? letter : c;
  }
}

void PostgresEncoder::append_text_elements(std::string& out, const Value& value, std::size_t depth,
                                           const Target& target) const {
  if (depth > 0) {
    out += '{';
    for (const Value& item : value.items()) {
      if (&item != value.items().data()) out += target.column->type.delimiter;
      append_text_elements(out, item, depth - 1, target);
    }
    out += '}';
  } else if (const Value element = converted(value, target); element.is_null()) {
    out += "NULL";
  } else {
    out += '"';
    for (const char c : spelt(element, target.conversion.result_type())) {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
    out += '"';
  }
}

}  // namespace galley
