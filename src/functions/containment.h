#pragma once

#include "data/geometry.h"

// SQL's st_contains, on plain WKB. Lines and rings that cross the 180th meridian are read the short way round.
namespace galley {

/// Whether no point of `inner` is outside `outer`, and their interiors meet.
bool contains_geometry(std::string_view outer, std::string_view inner);

/// A rectangle that is not read the short way round, however wide it is.
Geometry rectangle(const BoundingBox& box);

// If one geometry contains another, the second's anchor is in the interior of the first's surroundings. So an index of
// polygons and points finds the candidates for geometries of any form.

/// A rectangle, or an empty polygon.
std::string surroundings_of(std::string_view wkb);
/// One of its positions, or NaNs.
Position anchor_of(std::string_view wkb);

}  // namespace galley
