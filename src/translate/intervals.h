#pragma once

#include "translate/function.h"

namespace galley::translate {

/// The rewrite of `years_add`, `date_sub` and their kin, whose name tells the unit and the direction.
Value add_units(Call& call);

}  // namespace galley::translate
