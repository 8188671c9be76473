#pragma once

#include "exec/build_rows.h"

namespace galley {

/// Runs a join whose build rows do not fit. It gives the same morsels, with the same rows in the same order, as if they
/// did. `memory` is that of the build rows, and is given back.
std::size_t run_spilled_join(Job& job, JoinShape& shape, BuildRows& build, Workspace& memory, const Outlet& out);

}  // namespace galley
