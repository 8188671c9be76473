#pragma once

#include "spi/registry.h"

// SQL's string and date functions, a file for each family.
namespace galley {

void add_sql_date_parts(Registry& registry);
void add_sql_like(Registry& registry);
void add_sql_string_building(Registry& registry);
void add_sql_strings(Registry& registry);

inline void add_sql_text_and_date_functions(Registry& registry) {
  add_sql_date_parts(registry);
  add_sql_like(registry);
  add_sql_string_building(registry);
  add_sql_strings(registry);
}

}  // namespace galley
