#pragma once

#include <optional>

#include "data/geometry.h"

namespace galley {

/// `POLYGON ((0 0, 4.5 0, 4 4, 0 0))`. Numbers have no exponent, and the fewest digits that read back, unless that
/// would be more than `most_decimals`.
void append_wkt(std::string& out, const Geometry& geometry, std::optional<int> most_decimals = {});

}  // namespace galley
