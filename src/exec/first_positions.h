#pragma once

#include "exec/spill_run.h"

namespace galley {

/// For more different keys than fit in memory. The run's last column has keys. The result has two Longs for each of its
/// rows: the position of the first row with the same key, and the row's own.
SpillRun first_positions(const Job& job, const SpillRun& rows);

}  // namespace galley
