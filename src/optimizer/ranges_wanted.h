#pragma once

#include "optimizer/ranges.h"

// A test that can fail stays above the joins and projections that guard it. Its ranges need not.
namespace galley {

/// The rows of an input that matter, if only those of the node do that are in `wanted`.
Ranges wanted_of_input(const Node& node, std::size_t input, Ranges wanted);

/// The same for a filter, without what its own tests add.
Ranges passing_through(const op::Filter& filter, Ranges wanted);

}  // namespace galley
