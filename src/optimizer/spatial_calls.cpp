#include "optimizer/spatial_calls.h"

#include <algorithm>
#include <cmath>

#include "data/geometry.h"
#include "functions/angles.h"
#include "functions/containment.h"
#include "functions/spatial_predicates.h"
#include "functions/spatial_records.h"
#include "functions/sql_geometry.h"
#include "functions/sql_logic.h"
#include "optimizer/conditions.h"

namespace galley {
namespace {

using Expressions = std::vector<ExprPtr>;

bool is_call_of(const Expr& expr, std::string_view name) { return expr.is_call() && expr.function->name == name; }

/// These are written out twice. Copies of copies would grow exponentially, and a random one would be drawn anew.
bool can_repeat(const ExprPtr& geometry) {
  constexpr std::uint64_t largest = 200;
  return !geometry->is_random && geometry->size <= largest;
}

/// The latitude and the longitude of a point that is made in place. Then it needs no WKB.
Expressions coordinates_in_place(const Expr& point) {
  if (!is_call_of(point, "st_point")) return {};
  return {call(kernels::checked_latitude(), point.arguments, point.span), point.arguments[0]};
}

ExprPtr contains_in_coordinates(const ExprPtr& area, const ExprPtr& inner, const Span& span) {
  Expressions at = coordinates_in_place(*inner);
  const bool is_point = !at.empty() || inner->calls(kernels::geometry_of_point()) ||
                        (inner->is_constant() && form_of(inner->value.as_string()) == Geometry::Form::point);
  if (at.empty()) at = {call(kernels::anchor_latitude(), {inner}), call(kernels::anchor_longitude(), {inner})};
  ExprPtr of_point = call(kernels::covers_point(), {area, at[0], at[1]});
  if (is_point) return of_point;
  const ExprPtr of_any = call(kernels::exactly_contains(), {area, inner}, span);
  return all_of({call(kernels::covers_point(), {call(kernels::surroundings(), {area}), at[0], at[1]}),
                 call(kernels::sql_if(SqlType::Id::boolean), {call(kernels::is_point(), {inner}), of_point, of_any})});
}

ExprPtr measure_in_coordinates(const FunctionPtr& kernel, const Expr& measure) {
  Expressions arguments;
  for (const ExprPtr& point : std::span(measure.arguments).first(2)) {
    Expressions at = coordinates_in_place(*point);
    if (at.empty()) {
      at = {call(kernels::measured_latitude(), {point}, measure.span),
            call(kernels::measured_longitude(), {point}, measure.span)};
    }
    arguments.append_range(at);
  }
  arguments.append_range(std::span(measure.arguments).subspan(2));
  return call(kernel, std::move(arguments));
}

ExprPtr bounded_distance(const Expr& comparison) {
  for (const bool is_mirrored : {false, true}) {
    const Meaning meaning = is_mirrored ? mirrored(comparison.meaning()) : comparison.meaning();
    const Expr& distance = *comparison.arguments[is_mirrored];
    if (!distance.calls(kernels::distance()) || (meaning != Meaning::less && meaning != Meaning::less_or_equal))
      continue;
    Expressions arguments = distance.arguments;
    arguments.push_back(call(meaning == Meaning::less ? kernels::greatest_below() : kernels::greatest_up_to(),
                             {comparison.arguments[!is_mirrored]}));
    return call(kernels::within_distance(), std::move(arguments));
  }
  return nullptr;
}

/// It has all longitudes if it reaches a pole or the 180th meridian.
BoundingBox box_around(Position centre, double metres) {
  // A degree of a meridian or of the equator is longer than this.
  constexpr double metres_in_a_degree = 110'000;
  constexpr double margin = 1e-9;
  const double height = std::max(metres, 0.0) / metres_in_a_degree + margin;
  const double width = height / std::cos(to_radians(std::min(std::fabs(centre.latitude) + height, 90.0)));
  const BoundingBox box{centre.longitude - width, centre.latitude - height, centre.longitude + width,
                        centre.latitude + height};
  return box.west > -180 && box.east < 180 ? box : BoundingBox{-INFINITY, box.south, INFINITY, box.north};
}

using Boxes = std::vector<std::pair<ColumnId, BoundingBox>>;

void add_box(Boxes& boxes, const Expr& geometry, const BoundingBox& box) {
  if (geometry.is_column() && geometry.type.sql == SqlType::Id::geometry && !box.is_empty())
    boxes.emplace_back(geometry.column, box);
}

bool is_known(const ExprPtr& expr) { return expr->is_constant() && !expr->value.is_null(); }

std::optional<Position> known_position(const ExprPtr& latitude, const ExprPtr& longitude) {
  if (!is_known(latitude) || !is_known(longitude)) return std::nullopt;
  return Position{.longitude = longitude->value.as_double(), .latitude = latitude->value.as_double()};
}

/// The geometry of which these are the latitude and the longitude, by these kernels. Null if there is none.
ExprPtr point_behind(std::span<const ExprPtr> at, const FunctionPtr& latitude, const FunctionPtr& longitude) {
  const bool fits =
      at[0]->calls(latitude) && at[1]->calls(longitude) && same_expression(*at[0]->arguments[0], *at[1]->arguments[0]);
  return fits ? at[0]->arguments[0] : nullptr;
}

void add_boxes_of_cover(Boxes& boxes, std::span<const ExprPtr> arguments) {
  const ExprPtr& area = arguments[0];
  if (const auto position = known_position(arguments[1], arguments[2])) {
    // The margin of the surroundings is less than a metre.
    add_box(boxes, area->calls(kernels::surroundings()) ? *area->arguments[0] : *area, box_around(*position, 1));
  }
  const ExprPtr inner = point_behind(arguments.subspan(1), kernels::anchor_latitude(), kernels::anchor_longitude());
  if (inner && is_known(area)) add_box(boxes, *inner, box_of(surroundings_of(area->value.as_string())));
}

void add_boxes_of_distance(Boxes& boxes, std::span<const ExprPtr> arguments) {
  for (const std::size_t first : {0, 2}) {
    const ExprPtr point =
        point_behind(arguments.subspan(first), kernels::measured_latitude(), kernels::measured_longitude());
    const auto centre = known_position(arguments[2 - first], arguments[3 - first]);
    if (point && centre && is_known(arguments[4]))
      add_box(boxes, *point, box_around(*centre, arguments[4]->value.as_double()));
  }
}

}  // namespace

ExprPtr in_coordinates(const Expr& call) {
  if (is_comparison(call.meaning())) return bounded_distance(call);
  const bool is_within = is_call_of(call, "st_within");
  const bool is_cover = is_within || is_call_of(call, "st_contains");
  const bool is_bounded = is_call_of(call, "st_dwithin");
  if (!is_cover && !is_bounded && !is_call_of(call, "st_distance")) return nullptr;
  const auto is_geometry = [](const ExprPtr& part) {
    return part->type.sql == SqlType::Id::geometry && can_repeat(part);
  };
  if (call.arguments.size() < 2 || !is_geometry(call.arguments[0]) || !is_geometry(call.arguments[1])) return nullptr;
  if (is_cover) return contains_in_coordinates(call.arguments[is_within], call.arguments[!is_within], call.span);
  return measure_in_coordinates(is_bounded ? kernels::within_distance() : kernels::distance(), call);
}

std::vector<FieldBox> boxes_of(const Conditions& conditions, const op::Scan& scan) {
  Boxes boxes;
  for (const ExprPtr& condition : conditions) {
    if (condition->means(Meaning::covers_point)) add_boxes_of_cover(boxes, condition->arguments);
    if (condition->means(Meaning::within_distance)) add_boxes_of_distance(boxes, condition->arguments);
  }
  std::vector<FieldBox> field_boxes;
  for (const auto& [column, box] : boxes) {
    for (const op::Scan::Field& field : scan.fields) {
      if (field.column.id == column) field_boxes.push_back({field.place, box.west, box.south, box.east, box.north});
    }
  }
  return field_boxes;
}

}  // namespace galley
