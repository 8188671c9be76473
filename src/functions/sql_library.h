#pragma once

#include "spi/registry.h"

// SQL's built-in functions, a file for each family.
namespace galley {

void add_sql_aggregates(Registry& registry);
void add_sql_geometry(Registry& registry);
void add_sql_sums(Registry& registry);
void add_sql_windows(Registry& registry);

}  // namespace galley
