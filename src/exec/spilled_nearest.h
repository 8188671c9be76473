#pragma once

#include "exec/join_shape.h"
#include "exec/spill_run.h"

namespace galley {

/// Each block of spilled build rows gives a probe row its own nearest partners, with their distance in a column before
/// the position. This leaves the nearest of all blocks, ranked anew and without that column.
SpillRun nearest_of_blocks(const Job& job, const JoinShape& shape, const SpillRun& pairs);

}  // namespace galley
