#pragma once

#include "spi/registry.h"

// SQL's casts, operators and mathematical functions.
namespace galley {

void add_sql_arithmetic(Registry& registry);
void add_sql_bits(Registry& registry);
void add_sql_casts(Registry& registry);
void add_sql_choices(Registry& registry);
void add_sql_math(Registry& registry);
void add_sql_number_formats(Registry& registry);
void add_sql_rounding(Registry& registry);

inline void add_sql_number_functions(Registry& registry) {
  add_sql_arithmetic(registry);
  add_sql_bits(registry);
  add_sql_casts(registry);
  add_sql_choices(registry);
  add_sql_math(registry);
  add_sql_number_formats(registry);
  add_sql_rounding(registry);
}

}  // namespace galley
