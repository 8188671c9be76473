#pragma once

#include "spi/function.h"

// The kernels between geometries as columns and as boxed records.
namespace galley::kernels {

/// A Point of (attributes, latitude, longitude, radius), a Polygon of (attributes, WKB) or a Track of (attributes,
/// array of segments). The attributes are copied from any value with members, or NULL.
const FunctionPtr& spatial_record(Value::Tag tag);

// Each of these fails on anything but a record of its own type.
const FunctionPtr& point_latitude();
const FunctionPtr& point_longitude();
const FunctionPtr& point_radius();
const FunctionPtr& polygon_shape();
const FunctionPtr& track_segments();

// These give a GEOMETRY.
/// Of (latitude, longitude), which are not checked.
const FunctionPtr& geometry_of_point();
/// Of the WKB of a Polygon.
const FunctionPtr& geometry_of_polygon();
/// Of an array of segments.
const FunctionPtr& geometry_of_track();

}  // namespace galley::kernels

namespace galley {

/// The value, if it has this tag. Anything else is an error.
const Value& required_spatial(const Value& value, Value::Tag tag);
const Value& required_spatial(const Value&&, Value::Tag) = delete;

}  // namespace galley
