#pragma once

#include <functional>

#include "data/geometry.h"

namespace galley {

/// Gives the overlapping rings that cover a road: a disc around each node and, after each but the first, a band back to
/// the node before.
void for_each_road_piece(const Positions& nodes, double half_width, const std::function<void(Positions)>& take);

}  // namespace galley
