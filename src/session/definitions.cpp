#include "session/definitions.h"

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"
#include "data/value_text.h"
#include "tdl/bodies.h"

namespace galley {
namespace {

using Tag = Value::Tag;

std::optional<RecordType> record_type(tdl::StreamType type) {
  if (type == tdl::StreamType::plain_text) return RecordType::plain_text;
  if (type == tdl::StreamType::columnar) return RecordType::columnar;
  return type == tdl::StreamType::structured ? std::optional(RecordType::structured) : std::nullopt;
}

std::optional<Value> numeral(std::string_view text, Tag tag) {
  if (tag == Tag::float64) return parse_double(text).transform([](double value) { return Value(value); });
  const std::optional<std::int64_t> whole = parse_long(text);
  if (!whole || (tag == Tag::int32 && *whole != static_cast<std::int32_t>(*whole))) return std::nullopt;
  return tag == Tag::int32 ? Value(static_cast<std::int32_t>(*whole)) : Value(*whole);
}

/// A mandatory parameter is a String, and an optional one has the type of its default.
Value converted(const Value& value, const tdl::Routine::Parameter& parameter) {
  const Tag tag = parameter.fallback ? parameter.fallback->tag() : Tag::string;
  if (value.is_null() || tag == Tag::null || tag >= Tag::array) return value;
  if (tag == Tag::string) return Value(std::string_view(text_of(value)));
  if (tag == Tag::boolean) return Value(truth(value));
  if (value.is_number()) return value;
  if (const std::optional<Value> number = value.is_string() ? numeral(value.as_string(), tag) : std::nullopt)
    return *number;
  throw Error(Code::script, "@{} must be a number of type {}, as its default is, not {}", parameter.name,
              type_name(tag), shown(value));
}

}  // namespace

void DefinedTransform::apply(tdl::Environment& environment, Stream& stream, std::span<const Argument> arguments,
                             const Lists& lists) const {
  const auto accepts = [&](tdl::StreamType type) {
    return type == tdl::StreamType::any || record_type(type) == stream.type;
  };
  if (std::ranges::none_of(from, accepts)) {
    throw Error(Code::script, "{} is {}, which is not in the FROM list of {}", stream.name, type_name(stream.type),
                routine.name);
  }
  const std::optional<RecordType> result = into == tdl::StreamType::any ? stream.type : record_type(into);
  if (!result)
    throw Error(Code::script, "{} makes geometries, which this version of Galley does not have", routine.name);

  std::vector<OptionSpec> specs;
  specs.reserve(routine.parameters.size());
  for (const auto& [name, fallback] : routine.parameters) {
    specs.push_back({.name = name, .fallback = fallback.value_or(Value()), .mandatory = !fallback});
  }
  const Options options(routine.name, specs, arguments, environment.console());
  std::vector<std::pair<std::string, Value>> variables;
  variables.reserve(routine.parameters.size() + 1);
  for (const auto& parameter : routine.parameters)
    variables.emplace_back(parameter.name, converted(options.value(parameter.name), parameter));

  const std::vector<std::string> names = lists.value ? *lists.value : declared.value.value_or(stream.declared);
  std::vector<Value> attributes;
  attributes.reserve(names.size());
  for (const std::string_view name : names) attributes.emplace_back(name);
  variables.emplace_back("ATTRS:Value", Value::array(std::move(attributes)));

  tdl::apply_transform(environment, stream, routine, *result, variables);
  if (*result != RecordType::plain_text) stream.declared = names;
}

}  // namespace galley
