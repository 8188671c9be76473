#pragma once

#include <optional>

#include "data/geometry.h"
#include "spi/source.h"

// The option `bbox`, which keeps the rows whose geometry touches a rectangle.
namespace galley {

OptionSpec box_option();

/// Nothing without the option. Its west is above its east if it crosses that meridian.
std::optional<BoundingBox> wanted_box(const Options& options);

/// Adds the test of this field, a GEOMETRY, and the range that follows from it.
void keep_rows_touching(const BoundingBox& box, std::size_t field, ScanRequest& request);

}  // namespace galley
