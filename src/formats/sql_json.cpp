#include "formats/sql_json.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "formats/sql_time.h"

namespace galley {
namespace {

using JsonForm = JsonNode::Form;
using Id = SqlType::Id;
using Fitted = std::optional<Value>;

void append_name(std::string& out, std::string_view name) {
  if (!out.ends_with('{')) out += ',';
  append_json_string(out, name);
  out += ':';
}

Fitted fit(const JsonNode& node, SqlType type, SqlJsonReader& reader);

Fitted fit_array(const JsonNode& node, SqlType type, SqlJsonReader& reader) {
  std::vector<Value> items;
  for (const JsonNode& element : node) {
    Fitted item = items.size() < max_array_length ? fit(element, type.element(), reader) : std::nullopt;
    if (!item) return std::nullopt;
    items.push_back(*std::move(item));
  }
  return Value::array(std::move(items));
}

Fitted fit_map(const JsonNode& node, SqlType type, SqlJsonReader& reader) {
  std::vector<Value> entries;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const JsonNode& member : node) {
    Fitted value = fit(member, type.value(), reader);
    if (!value) return std::nullopt;
    const auto [known, is_new] = places.try_emplace(member.name, entries.size() + 1);
    if (is_new) entries.insert(entries.end(), {Value(member.name), Value()});
    entries[known->second] = *std::move(value);
  }
  return Value::array(std::move(entries));
}

Value fit_struct(const JsonNode& node, SqlType type, SqlJsonReader& reader) {
  const std::span<const SqlType::Member> fields = type.members();
  std::vector<Value> values(fields.size());
  auto expected = fields.begin();  // Members mostly come in the order of the fields.
  for (const JsonNode& member : node) {
    const bool is_expected = expected != fields.end() && expected->name == member.name;
    const auto field = is_expected ? expected : std::ranges::find(fields, member.name, &SqlType::Member::name);
    if (field == fields.end()) continue;
    values[field - fields.begin()] = fit(member, field->type, reader).value_or(Value());
    expected = field + 1;
  }
  return Value::array(std::move(values));
}

Fitted fit_seconds(std::string_view text) {
  const auto seconds = parse_sql_integer(text);
  std::int64_t micros = 0;
  if (!seconds || __builtin_mul_overflow(*seconds, microseconds_per_second, &micros)) return std::nullopt;
  return Value(micros);
}

Fitted fit_present(const JsonNode& node, SqlType type, SqlJsonReader& reader) {
  const auto parsed_if = [&](bool has_form) { return has_form ? parse_sql_value(node.text, type) : std::nullopt; };
  const bool is_number = node.is(JsonForm::integer) || node.is(JsonForm::real);
  if (type.is_integral()) return parsed_if(node.is(JsonForm::integer));
  switch (type.id()) {
    case Id::null:
      return std::nullopt;
    case Id::boolean:
      return parsed_if(node.is(JsonForm::boolean));
    case Id::real:
    case Id::double_precision: {
      const auto number = double_of_json(node);
      if (!number) return std::nullopt;
      return type.is(Id::real) && std::isfinite(*number) ? parse_sql_value(node.text, type) : Value(*number);
    }
    case Id::decimal:
      return parsed_if(is_number || node.is(JsonForm::string));
    case Id::string:
      return node.is(JsonForm::string) ? Value(node.text) : Value(std::string_view(text_of_json(node)));
    case Id::array:
      return node.is(JsonForm::array) ? fit_array(node, type, reader) : std::nullopt;
    case Id::structure:
      return node.is(JsonForm::object) ? Fitted(fit_struct(node, type, reader)) : std::nullopt;
    case Id::map:
      return node.is(JsonForm::object) && type.key().is(Id::string) ? fit_map(node, type, reader) : std::nullopt;
    default:
      if (type.is(Id::timestamp) && node.is(JsonForm::integer)) return fit_seconds(node.text);
      return node.is(JsonForm::string) ? reader.parse(node.text, type) : std::nullopt;
  }
}

Fitted fit(const JsonNode& node, SqlType type, SqlJsonReader& reader) {
  if (node.is(JsonForm::null)) return Value();
  Fitted value = fit_present(node, type, reader);
  if (!value && !reader.misfit) reader.misfit = {&node, type};
  return value;
}

}  // namespace

std::string iso_text(const Value& value, SqlType type) {
  if (!type.is_timestamp()) return sql_text(value, type);
  const std::int64_t fraction = floor_mod(value.as_long(), microseconds_per_second);
  std::string text = sql_text(value, type);
  text[text.find(' ')] = 'T';
  return formatted("{}.{:03}{}", text.substr(0, text.find('.')), fraction / 1000, type.is(Id::timestamp) ? "Z" : "");
}

void SqlJsonWriter::append(std::string& out, const Value& value, SqlType type) const {
  const bool is_bare = value.is_null() || type.is(Id::boolean) ||
                       (type.is_floating() ? std::isfinite(value.as_double()) : type.is_numeric());
  if (is_bare) return append_sql_text(out, value, type);
  if (type.is(Id::string)) return append_json_string(out, value.as_string());
  if (!type.is_nested())
    return append_json_string(out, type.is_floating() ? sql_text(value, type) : spell(value, type));

  const std::vector<Value>& items = value.items();
  out += type.is(Id::array) ? '[' : '{';
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (type.is(Id::array)) {
      if (at > 0) out += ',';
      append(out, items[at], type.element());
    } else if (type.is(Id::structure)) {
      append_field(out, type.members()[at].name, items[at], type.members()[at].type);
    } else if (at % 2 == 0) {
      append_name(out, sql_text(items[at], type.key()));
    } else {
      append(out, items[at], type.value());
    }
    if (out.size() > max_text_bytes) throw Error(Code::limit, "a JSON text is longer than {} bytes", max_text_bytes);
  }
  out += type.is(Id::array) ? ']' : '}';
}

void SqlJsonWriter::append_field(std::string& out, std::string_view name, const Value& value, SqlType type) const {
  if (omits_nulls && value.is_null()) return;
  append_name(out, name);
  append(out, value, type);
}

Value SqlJsonReader::read(const JsonNode& node, SqlType type) {
  misfit.reset();
  return fit(node, type, *this).value_or(Value());
}

}  // namespace galley
