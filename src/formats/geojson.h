#pragma once

#include <optional>

#include "data/geometry.h"
#include "data/value.h"

// GeoJSON as TDL's transforms and functions read and write it: one document in one text.
namespace galley {

struct Feature {
  /// Nothing for `null`.
  std::optional<Geometry> geometry;
  Record properties;
};

/// It is an error if the text is not one Feature.
Feature read_feature(std::string_view json);

/// It is an error if the text is not one bare geometry.
Geometry read_geometry(std::string_view json);

/// `{"type":"Point","coordinates":[7.0,2.0E-5]}`
void append_geojson(std::string& out, const Geometry& geometry);

void append_feature(std::string& out, const Geometry& geometry, const Record& properties);

}  // namespace galley
