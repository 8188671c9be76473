#include "operations/readings.h"

#include <algorithm>

#include "data/recipes.h"
#include "data/value_text.h"
#include "functions/centroids.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "spi/scalar.h"

namespace galley {
namespace {

/// Takes a value as a number, and the value itself for the error if it is none.
template <class Cell>
FunctionPtr required_double(const std::string& attribute, const std::string& hint) {
  const auto made = scalar({.name = "required", .effect = Effect::may_fail}, [attribute, hint](
                                                                                 std::optional<double> number,
                                                                                 const Cell& value) {
    if (number) [[likely]]
      return *number;
    Value found;
    if constexpr (std::is_same_v<Cell, Value>) {
      found = value;
    } else if (value) {
      found = Value(*value);
    }
    throw Error(Code::data, "{} is not a number, but the attribute {} must be one", shown(found), attribute).hint(hint);
  });
  return with_recipe(made, required_double<Cell>, attribute, hint);
}

FunctionPtr spot_reader(const std::string& name, double (*read)(const Spot&)) {
  const auto of_point = [read](const Value& point) {
    return point.is_null() ? std::nullopt : std::optional(read(spot_of(point)));
  };
  return with_recipe(scalar({.name = name}, of_point), spot_reader, name, read);
}

const FunctionPtr& spot_part(std::size_t index) {
  static const std::array parts{spot_reader("latitude", [](const Spot& spot) { return spot.position.latitude; }),
                                spot_reader("longitude", [](const Spot& spot) { return spot.position.longitude; }),
                                spot_reader("radius", [](const Spot& spot) { return spot.radius; })};
  return parts[index];
}

}  // namespace

OptionSpec attribute_option(std::string name, std::string doc) {
  return {.name = std::move(name), .doc = std::move(doc), .mandatory = true};
}

std::string attribute_name(const Operation::Call& call, std::string_view option) {
  return text_of(call.options.required(option));
}

ExprPtr number_in(const Stream& stream, const std::string& attribute, const Span& span) {
  const ExprPtr value = stream.attribute(attribute, span);
  ExprPtr number = cast_number(as_number(value), Kind::float64);
  if (!number->type.nullable) return number;
  const std::string hint = suggested_attribute(stream, attribute);
  if (value->type.kind == Kind::string)
    return call(required_double<std::optional<std::string_view>>(attribute, hint), {number, value}, span);
  // A number that is missing can only have been NULL.
  const ExprPtr shown_value = is_numeric(value->type.kind) ? constant(Value()) : widened(value, Kind::any);
  return call(required_double<Value>(attribute, hint), {number, shown_value}, span);
}

std::vector<NamedExpr> listed_values(Stream& stream, const NameList& names, const std::vector<NamedExpr>& generated,
                                     const Operation::Call& call) {
  NameList read = names;
  std::erase_if(read,
                [&](const std::string& name) { return std::ranges::contains(generated, name, &NamedExpr::name); });
  check_listed(stream, read, call.span, *call.console);
  std::vector<NamedExpr> values;
  values.reserve(names.size());
  for (const std::string& name : names) {
    const auto found = std::ranges::find(generated, name, &NamedExpr::name);
    values.push_back({name, found == generated.end() ? stream.typed_attribute(name, call.span) : found->expr});
  }
  return values;
}

SpotExprs centroid_of(Stream& stream, const Span& span) {
  if (stream.type == RecordType::point) return {stream.latitude(), stream.longitude(), stream.radius()};
  const Column centroid =
      stream.define("centroid", call(kernels::centroid(tag_of(stream.type)), {stream.shape()}, span));
  const auto part = [&](std::size_t index) { return call(spot_part(index), {reference(centroid)}); };
  return {part(0), part(1), part(2)};
}

}  // namespace galley
