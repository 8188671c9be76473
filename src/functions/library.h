#pragma once

#include "spi/registry.h"

// TDL's built-in functions, a file for each family.
namespace galley {

void add_array_functions(Registry& registry);
void add_datetime_functions(Registry& registry);
void add_h3_functions(Registry& registry);
void add_math_functions(Registry& registry);
void add_record_functions(Registry& registry);
void add_spatial_functions(Registry& registry);
void add_string_functions(Registry& registry);

void add_builtin_functions(Registry& registry);

}  // namespace galley
