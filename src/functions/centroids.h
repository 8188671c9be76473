#pragma once

#include <optional>

#include "data/spatial.h"
#include "spi/function.h"

// TDL's centroids. Their radius reaches the farthest of the four positions that lie most to the west, south, east and
// north. What has no position has no centroid.
namespace galley {

std::optional<Spot> centroid_of_polygon(std::string_view wkb);
std::optional<Spot> centroid_of_segments(std::span<const Value> segments);
/// The same without the radius, which costs four geodesics.
std::optional<Position> centre_of_segments(std::span<const Value> segments);
/// Of any boxed geometry. A Point is its own.
std::optional<Spot> centroid_of(const Value& spatial);

namespace kernels {

/// The centroid of a Polygon's WKB or of a Track's segments, as a Point without attributes, or NULL.
const FunctionPtr& centroid(Value::Tag tag);

}  // namespace kernels
}  // namespace galley
