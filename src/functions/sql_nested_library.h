#pragma once

#include "spi/registry.h"

// SQL's functions of arrays, maps, structs and JSON, its table functions and its further aggregates.
namespace galley {

void add_sql_array_building(Registry& registry);
void add_sql_array_search(Registry& registry);
void add_sql_constructors(Registry& registry);
void add_sql_json(Registry& registry);
void add_sql_json_paths(Registry& registry);
void add_sql_logic_aggregates(Registry& registry);
void add_sql_maps(Registry& registry);
void add_sql_picks(Registry& registry);
void add_sql_sequences(Registry& registry);
void add_sql_sketches(Registry& registry);
void add_sql_statistics(Registry& registry);
void add_sql_table_functions(Registry& registry);
void add_sql_tallies(Registry& registry);

/// Some are built on the sums and on the string and date functions, which must be there already.
inline void add_sql_nested_functions(Registry& registry) {
  add_sql_array_building(registry);
  add_sql_array_search(registry);
  add_sql_constructors(registry);
  add_sql_json(registry);
  add_sql_json_paths(registry);
  add_sql_logic_aggregates(registry);
  add_sql_maps(registry);
  add_sql_picks(registry);
  add_sql_sequences(registry);
  add_sql_sketches(registry);
  add_sql_statistics(registry);
  add_sql_table_functions(registry);
  add_sql_tallies(registry);
}

}  // namespace galley
