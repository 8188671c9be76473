#pragma once

#include "data/geometry.h"

// How values become GEOMETRYs in SQL. Each of these throws an `Error` that says what is wrong.
namespace galley {

[[noreturn]] void refuse_position(Position position);

/// The coordinates must be finite, and the latitude within 90.
inline Position checked(Position position) {
  if (!(__builtin_fabs(position.latitude) <= 90 && __builtin_isfinite(position.longitude))) refuse_position(position);
  return position;
}

/// Plain WKB, of a geometry whose positions pass `checked`, whose lines have two and whose rings are closed.
std::string checked_wkb(const Geometry& geometry);

/// In any letter case. Heights and measures are dropped.
Geometry parse_wkt(std::string_view text);

}  // namespace galley
