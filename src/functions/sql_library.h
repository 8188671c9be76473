#pragma once

#include "spi/registry.h"

// SQL's built-in functions, a file for each family.
namespace galley {

inline void add_builtin_sql_functions(Registry& /*registry*/) {}

}  // namespace galley
