#pragma once

#include <optional>

#include "data/geometry.h"

// What GEOS computes, with longitude as x and latitude as y.
namespace galley {

/// Of all parts together: of the areas if there are any, else of the lines, else of the points. Nothing if it is empty.
std::optional<Position> planar_centroid(const Geometry& geometry);

/// Whether no point of `inner` is outside `outer`, and their interiors meet.
bool planar_contains(const Geometry& outer, const Geometry& inner);

bool is_counter_clockwise(const Positions& ring);

/// 1 if the position is to the left of the line from `a` to `b`, -1 if it is to the right, and 0 if it is on it.
int side_of_line(Position a, Position b, Position position);

}  // namespace galley
