#include "tdl/spatial_calls.h"

#include <algorithm>
#include <array>

#include "functions/h3.h"
#include "functions/spatial_records.h"

namespace galley::tdl {
namespace {

using Tag = Value::Tag;

bool boxes(const ExprPtr& expr, Tag tag) { return expr->calls(kernels::spatial_record(tag)); }

/// Null unless the call is one of a Point's own columns, or its cell.
ExprPtr of_point(const Expr& outer) {
  const std::vector<ExprPtr>& parts = outer.arguments[0]->arguments;
  if (outer.calls(kernels::point_latitude())) return parts[1];
  if (outer.calls(kernels::point_longitude())) return parts[2];
  if (outer.calls(kernels::point_radius())) return parts[3];
  if (!outer.calls(kernels::cell_of_centroid())) return nullptr;
  return call(kernels::cell_of_position(), {outer.arguments[1], parts[1], parts[2]}, outer.span);
}

ExprPtr without_attributes(const ExprPtr& value) {
  if (!boxes(value, Tag::point) && !boxes(value, Tag::polygon) && !boxes(value, Tag::track)) return value;
  std::vector<ExprPtr> parts = value->arguments;
  parts[0] = constant(Value(), Kind::any);
  return with_arguments(*value, std::move(parts));
}

}  // namespace

bool reads_only_geometry(const Function& function) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"GEO_H3", "POINT_LAT", "POINT_LON", "POI_RADIUS", "POINT_DIRECT", "POINT_INVERSE", "POLY_AREA", "POLY_PERIMETER",
       "POLY_HOLES", "POLY_VERTICES", "TRK_SEGMENTS", "TRK_POINTS"});
  return std::ranges::contains(names, function.name);
}

ExprPtr reading_columns(const ExprPtr& builtin_call) {
  if (!reads_only_geometry(*builtin_call->function)) return builtin_call;
  const ExprPtr& first = builtin_call->arguments[0];
  if (ExprPtr direct = boxes(first, Tag::point) ? of_point(*builtin_call) : nullptr) return direct;
  if (first->calls(kernels::polygon_shape()) && boxes(first->arguments[0], Tag::polygon))
    return with_arguments(*builtin_call, {first->arguments[0]->arguments[1]});
  std::vector<ExprPtr> arguments = builtin_call->arguments;
  std::ranges::transform(arguments, arguments.begin(), without_attributes);
  return with_arguments(*builtin_call, std::move(arguments));
}

}  // namespace galley::tdl
