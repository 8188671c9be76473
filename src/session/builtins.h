#pragma once

#include <chrono>

#include "connectors/adapters.h"
#include "functions/library.h"

// What the sessions of both languages start from.
namespace galley {

struct Operation;

inline Registry builtin_registry() {
  Registry registry;
  add_builtin_functions(registry);
  add_builtin_adapters(registry);
  return registry;
}

// With what plug-ins have added.
Registry whole_registry();
Catalog<Operation> all_operations();

inline std::int64_t microseconds_since_1970() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()).time_since_epoch().count();
}

}  // namespace galley
