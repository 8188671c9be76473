#pragma once

#include "translate/function.h"

// The rewrites of the functions that are told a unit of time.
namespace galley::translate {

/// `trunc(time, unit)` and `date_trunc(unit, time)`.
Value truncate_time(Call& call);
/// `extract(time, field)` and `date_part(field, time)`.
Value extract_field(Call& call);

}  // namespace galley::translate
