#include "session/definitions.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/number_text.h"
#include "data/value_text.h"
#include "tdl/bodies.h"

namespace galley {
namespace {

using Tag = Value::Tag;

/// The variable that holds each level's list.
constexpr std::array<std::pair<const char*, std::optional<NameList> Lists::*>, 5> list_variables{
    {{"ATTRS:Value", &Lists::value},
     {"ATTRS:Point", &Lists::point},
     {"ATTRS:Polygon", &Lists::polygon},
     {"ATTRS:SegmentedTrack", &Lists::track},
     {"ATTRS:TrackSegment", &Lists::segment}}};

/// What a type in a definition stands for, where the source is `source`.
RecordType record_type(tdl::StreamType type, RecordType source) {
  using enum RecordType;
  return std::array{plain_text, columnar, structured, point, polygon, track, source}[std::to_underlying(type)];
}

/// Without the lists for levels that the type lacks.
Lists lists_for(RecordType type, const Lists& lists) {
  if (type == RecordType::point) return {.point = lists.point};
  if (type == RecordType::polygon) return {.polygon = lists.polygon};
  if (type == RecordType::track) return {.point = lists.point, .track = lists.track, .segment = lists.segment};
  return {.value = lists.value};
}

Lists declared_by(const Stream& stream) {
  const NameList& top = stream.declared;
  const NameList& points = stream.type == RecordType::track ? stream.point_declared : top;
  return lists_for(stream.type,
                   {.value = top, .point = points, .polygon = top, .track = top, .segment = stream.segment_declared});
}

/// The lists of the call if it has any that count, else those of the definition, else those of the source.
Lists lists_in_force(const DefinedTransform& transform, const Lists& of_call, const Stream& source) {
  for (const Lists* written : {&of_call, &transform.declared}) {
    Lists lists = transform.into == tdl::StreamType::any
                      ? *written
                      : lists_for(record_type(transform.into, source.type), *written);
    if (lists.value || lists.point || lists.polygon || lists.track || lists.segment) return lists;
  }
  return declared_by(source);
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
  const auto accepts = [&](tdl::StreamType type) { return record_type(type, stream.type) == stream.type; };
  if (std::ranges::none_of(from, accepts)) {
    throw Error(Code::script, "{} is {}, which is not in the FROM list of {}", stream.name, type_name(stream.type),
                routine.name);
  }

  const Options options(routine.name, specs_of(routine.parameters), arguments, environment.console());
  std::vector<std::pair<std::string, Value>> variables;
  variables.reserve(routine.parameters.size() + list_variables.size());
  for (const auto& parameter : routine.parameters)
    variables.emplace_back(parameter.name, converted(options.value(parameter.name), parameter));

  const Lists in_force = lists_in_force(*this, lists, stream);
  for (const auto& [variable, list] : list_variables) {
    if (!(in_force.*list)) continue;
    std::vector<Value> names;
    for (const std::string_view name : *(in_force.*list)) names.emplace_back(name);
    variables.emplace_back(variable, Value::array(std::move(names)));
  }

  tdl::apply_transform(environment, stream, routine, record_type(into, stream.type), variables);
  if (stream.type != RecordType::plain_text) stream.declared = in_force.top(stream.type).value_or(NameList());
  if (stream.type == RecordType::columnar && !in_force.value) {
    environment.console().warn(
        formatted("{}: the result of {} declares no columns, so COPY writes none; give it a VALUE list",
                  routine.span.place(), routine.name));
  }
  if (stream.type != RecordType::track) return;
  stream.segment_declared = in_force.segment.value_or(NameList());
  stream.point_declared = in_force.point.value_or(NameList());
}

std::vector<OptionSpec> specs_of(std::span<const tdl::Routine::Parameter> parameters) {
  std::vector<OptionSpec> specs;
  for (const auto& [name, fallback, comment, fallback_comment] : parameters) {
    specs.push_back(
        {.name = name, .doc = comment.value_or(""), .fallback = fallback.value_or(Value()), .mandatory = !fallback});
  }
  return specs;
}

}  // namespace galley
