#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "data/geometry.h"
#include "data/value.h"
#include "formats/json_cursor.h"

// The parts of GeoJSON, from a cursor. After an error, the cursor is at about the fault.
namespace galley {

/// A Feature whose other members are still JSON.
struct FeatureText {
  /// Nothing for `null`, or if it was not wanted.
  std::optional<Geometry> geometry;
  /// An object. It is empty, as `id` is, for one that is `null` or absent.
  std::string_view properties;
  std::string_view id;
  /// Where it begins in the cursor's text.
  std::size_t offset = 0;
};

struct GeoJsonRules {
  bool wants_geometry = true;
  /// Whether a `crs` and the coordinates must be those of WGS 84.
  bool wants_degrees = false;
  /// Whether a bare geometry is a Feature without properties. Otherwise it is passed over.
  bool takes_bare_geometry = false;
};

/// Takes a Feature, a FeatureCollection or a geometry.
void take_features(JsonCursor& cursor, GeoJsonRules rules, const std::function<void(FeatureText&)>& take);

/// Takes a Feature, and nothing else.
FeatureText take_feature(JsonCursor& cursor, GeoJsonRules rules);

Geometry take_geometry(JsonCursor& cursor, GeoJsonRules rules);

/// Takes the value of a `crs`. It is an error unless it means longitude and latitude on WGS 84.
void take_crs(JsonCursor& cursor);

/// Longitudes may run to 360, and both may be off by a rounding error.
bool can_be_degrees(Position position);

/// `FeatureText::properties` as TDL's values.
Record read_properties(std::string_view json);

/// Just those of these names, each NULL if it is absent.
void read_properties(std::string_view json, std::span<const std::string> names, std::span<Value> values);

}  // namespace galley
