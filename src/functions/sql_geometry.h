#pragma once

#include "spi/function.h"

// The parts into which the optimizer takes SQL's spatial tests, so that joins and scans can use them.
namespace galley::kernels {

/// (longitude, latitude): the latitude, if they pass the checks of `st_point`.
const FunctionPtr& checked_latitude();

// Of a GEOMETRY that `st_distance` takes. They are NULL for an empty one.
const FunctionPtr& measured_latitude();
const FunctionPtr& measured_longitude();

// See containment.h. Only the last can fail.
const FunctionPtr& is_point();
const FunctionPtr& surroundings();
const FunctionPtr& anchor_latitude();
const FunctionPtr& anchor_longitude();
const FunctionPtr& exactly_contains();

/// The greatest distance that SQL's `<`, or `<=`, accepts against a DOUBLE.
const FunctionPtr& greatest_below();
const FunctionPtr& greatest_up_to();

}  // namespace galley::kernels
