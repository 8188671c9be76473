#pragma once

#include "exec/build_rows.h"

namespace galley {

/// Holds the values of a key on a join's build side, but for NULL: just those if they are few, and else their hull.
ValueSet ranges_of_key(const BuildRows& build, std::size_t key, Kind kind);

}  // namespace galley
