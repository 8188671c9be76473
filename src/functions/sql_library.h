#pragma once

#include "functions/sql_nested_library.h"
#include "functions/sql_number_library.h"
#include "functions/sql_text_library.h"
#include "spi/registry.h"

// SQL's built-in functions, a file for each family.
namespace galley {
void add_sql_aggregates(Registry& registry);
void add_sql_sums(Registry& registry);
void add_sql_windows(Registry& registry);

inline void add_builtin_sql_functions(Registry& registry) {
  add_sql_aggregates(registry);
  add_sql_sums(registry);
  add_sql_windows(registry);
  add_sql_number_functions(registry);
  add_sql_text_and_date_functions(registry);
  add_sql_nested_functions(registry);
}

}  // namespace galley
