// A salt gives each random call and each transform its own numbers for one seed. Salts are counted apart from columns,
// of which the optimizer makes more or fewer as it plans for one machine or for a cluster.
#pragma once

#include <cstdint>

namespace galley {

/// Not 0, and unlike all others of this run.
std::uint32_t new_salt();

/// Before a run binds anything, so that earlier runs of the process do not change its numbers.
void restart_salts();

}  // namespace galley
