#pragma once

#include "spi/registry.h"

// SQL's casts, operators and mathematical functions.
namespace galley {

void add_sql_casts(Registry& registry);

inline void add_sql_number_functions(Registry& registry) { add_sql_casts(registry); }

}  // namespace galley
