#pragma once

#include "base/random.h"
#include "exec/build_rows.h"

namespace galley {

/// For the rows of a build morsel that come out alone. The number of `probed` morsels tells it from those that an
/// earlier join has given to the probe side.
constexpr std::uint64_t label_alone(std::uint64_t label, std::size_t probed) { return ~label - scrambled(probed); }

/// Runs a join whose build rows do not fit. It gives the same morsels, with the same rows in the same order, as if they
/// did. `memory` is that of the build rows, and is given back.
std::size_t run_spilled_join(Job& job, JoinShape& shape, BuildRows& build, Workspace& memory, const Outlet& out);

}  // namespace galley
