#pragma once

#include <string>
#include <vector>

#include "spi/function.h"

// The kernels that work on the lower levels of a Track. They take its array of segments, and leave that as it is. A
// `level` is the tag of a segment or of a Point, and the *parts* are all objects of that level, in order.
namespace galley::kernels {

/// (segments): whether there is any.
const FunctionPtr& has_segments();

/// (segments): the segments, where each part has just these attributes, NULL if absent.
FunctionPtr keep_part_attributes(Value::Tag level, std::vector<std::string> names);
/// (segments, values): the same with new values, one for each name and part, part by part.
FunctionPtr set_part_attributes(Value::Tag level, std::vector<std::string> names);
/// (segments, verdicts): the segments with the parts whose verdict is TRUE. A segment without a point goes too, if the
/// parts are points.
const FunctionPtr& keep_parts(Value::Tag level);

// A body gathers values for the parts with these.

/// (segments): an array of the parts.
const FunctionPtr& parts_at(Value::Tag level);
/// (parts, index): NULL past the end.
const FunctionPtr& part_number();
/// (parts): a new, empty array.
const FunctionPtr& room_for_parts();
/// (array, values…): lengthens the array itself.
const FunctionPtr& gather_values();

}  // namespace galley::kernels
