#pragma once

#include "spi/registry.h"

// SQL's functions of arrays, maps, structs and JSON, its table functions and its further aggregates.
namespace galley {

void add_sql_constructors(Registry& registry);
void add_sql_logic_aggregates(Registry& registry);
void add_sql_picks(Registry& registry);
void add_sql_sketches(Registry& registry);
void add_sql_statistics(Registry& registry);
void add_sql_table_functions(Registry& registry);
void add_sql_tallies(Registry& registry);

/// Some are built on the sums and on the date functions, which must be there already.
inline void add_sql_nested_functions(Registry& registry) {
  add_sql_constructors(registry);
  add_sql_logic_aggregates(registry);
  add_sql_picks(registry);
  add_sql_sketches(registry);
  add_sql_statistics(registry);
  add_sql_table_functions(registry);
  add_sql_tallies(registry);
}

}  // namespace galley
