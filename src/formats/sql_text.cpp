#include "formats/sql_text.h"

#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "data/wkt.h"
#include "formats/sql_geometry.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using enum SqlType::Id;

void append_nested(std::string& out, std::span<const Value> parts, SqlType type, auto append_part) {
  const std::span<const SqlType::Member> members = type.members();
  out += type.is(array) ? '[' : '{';
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += type.is(map) && i % 2 == 1 ? " -> " : ", ";
    append_part(out, parts[i], members[i % members.size()].type);
  }
  out += type.is(array) ? ']' : '}';
}

char* write_cell(char* out, const Value& value, SqlType type) {
  switch (type.id()) {
    case real:
      return write_number(out, static_cast<float>(value.as_double()));
    case double_precision:
      return write_number(out, value.as_double());
    case decimal:
      return write_decimal(out, type.kind() == Kind::int128 ? unbox_int128(value) : value.as_long(), type.scale());
    case date:
      return write_date(out, value.as_int());
    case timestamp:
    case timestamp_ntz:
      return write_timestamp(out, value.as_long());
    default:
      return write_number(out, value.as_long());
  }
}

void append_quoted(std::string& out, std::string_view text) {
  out += '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\') {
      out += {'\\', c};
    } else if (static_cast<unsigned char>(c) < ' ') {
      out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : formatted("\\u{:04X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '\'';
}

void append_literal(std::string& out, const Value& value, SqlType type) {
  if (value.is_null()) {
    out += "NULL";
  } else if (type.is(boolean)) {
    out += value.as_bool() ? "TRUE" : "FALSE";
  } else if (type.is(string)) {
    append_quoted(out, value.as_string());
  } else if (type.is(binary)) {
    out += "X'";
    for (const unsigned char byte : value.as_string()) out += formatted("{:02X}", byte);
    out += '\'';
  } else if (type.is(date) || type.is_timestamp()) {
    out += formatted("{} '{}'", type.name(), sql_text(value, type));
  } else if (type.is_nested()) {
    append_nested(out, value.items(), type, append_literal);
  } else {
    append_sql_text(out, value, type);
  }
}

template <class Cell>
std::optional<Value> as_value(const std::optional<Cell>& cell) {
  return cell.transform([](const Cell& content) { return boxed(content); });
}

std::optional<Value> as_geometry(std::string_view text) try {
  return Value(std::string_view(checked_wkb(parse_wkt(text))));
} catch (const Error&) {
  return std::nullopt;
}

template <class Narrow>
std::optional<Value> as_int(std::optional<std::int64_t> number) {
  if (!number || !std::in_range<Narrow>(*number)) return std::nullopt;
  return Value(static_cast<std::int32_t>(*number));
}

}  // namespace

void append_sql_text(std::string& out, const Value& value, SqlType type) {
  if (value.is_null()) {
    out += "null";
  } else if (type.is(boolean)) {
    out += value.as_bool() ? "true" : "false";
  } else if (type.is(geometry)) {
    append_wkt(out, parse_wkb(value.as_string()));
  } else if (type.kind() == Kind::string) {
    out += value.as_string();
  } else if (type.is_interval()) {
    append_interval(out, value.as_long(), type);
  } else if (type.is_nested()) {
    append_nested(out, value.items(), type, append_sql_text);
  } else {
    std::array<char, sql_text_room> room;
    out.append(room.data(), write_cell(room.data(), value, type));
  }
}

std::string sql_text(const Value& value, SqlType type) {
  std::string text;
  append_sql_text(text, value, type);
  return text;
}

std::string sql_literal(const Value& value, SqlType type) {
  std::string text;
  append_literal(text, value, type);
  return text;
}

std::optional<Value> parse_sql_value(std::string_view text, SqlType type) {
  switch (type.id()) {
    case boolean:
      return as_value(parse_sql_boolean(text));
    case tinyint:
      return as_int<std::int8_t>(parse_sql_integer(text));
    case smallint:
      return as_int<std::int16_t>(parse_sql_integer(text));
    case integer:
      return as_int<std::int32_t>(parse_sql_integer(text));
    case bigint:
      return as_value(parse_sql_integer(text));
    case real:
      return as_value(parse_sql_float(text));
    case double_precision:
      return as_value(parse_sql_double(text));
    case decimal:
      return parse_decimal(text, type.precision(), type.scale()).transform([type](Int128 digits) {
        return type.kind() == Kind::int128 ? box_int128(digits) : Value(static_cast<std::int64_t>(digits));
      });
    case string:
    case binary:
      return Value(text);
    case geometry:
      return as_geometry(text);
    case date:
      return as_value(parse_date(text));
    case timestamp:
    case timestamp_ntz:
      return as_value(parse_timestamp(text, type.is(timestamp)));
    case year_month_interval:
      return as_int<std::int32_t>(parse_interval(text, type));
    case day_time_interval:
      return as_value(parse_interval(text, type));
    default:
      return std::nullopt;
  }
}

}  // namespace galley
