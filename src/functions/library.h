#pragma once

#include "functions/sql_library.h"
#include "spi/registry.h"

// TDL's built-in functions, a file for each family.
namespace galley {

void add_array_functions(Registry& registry);
void add_datetime_functions(Registry& registry);
void add_h3_functions(Registry& registry);
void add_math_functions(Registry& registry);
void add_record_functions(Registry& registry);
void add_string_functions(Registry& registry);

inline void add_builtin_functions(Registry& registry) {
  add_array_functions(registry);
  add_datetime_functions(registry);
  add_h3_functions(registry);
  add_math_functions(registry);
  add_record_functions(registry);
  add_string_functions(registry);
  add_builtin_sql_functions(registry);
}

}  // namespace galley
