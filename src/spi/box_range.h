#pragma once

#include "data/geometry.h"
#include "spi/source.h"

// The `FieldRange` of a GEOMETRY, and its box.
namespace galley {

inline FieldRange range_of_box(std::size_t field, const BoundingBox& box) {
  const auto corner = [](double longitude, double latitude) {
    return Value(std::string_view(wkb_of(Geometry::point({.longitude = longitude, .latitude = latitude}))));
  };
  return {field, corner(box.west, box.south), corner(box.east, box.north)};
}

inline BoundingBox box_of_range(const FieldRange& range) {
  const Position least = position_in(range.least.as_string());
  const Position greatest = position_in(range.greatest.as_string());
  return {least.longitude, least.latitude, greatest.longitude, greatest.latitude};
}

}  // namespace galley
