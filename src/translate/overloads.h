#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "translate/function.h"

namespace galley::translate {

/// One signature of a function. ANY is `Kind::unknown`.
struct Overload {
  Kind parameter(std::size_t index) const { return parameters[std::min(index, parameters.size() - 1)]; }

  const Function* function = nullptr;
  std::vector<Kind> parameters;
  bool repeats_last = false;
  Kind result = Kind::unknown;
  bool is_for_all_types = false;
};

/// In Impala's order. There are none for a name that it does not have.
std::span<const Overload> overloads_of(std::string_view name);
std::vector<std::string> function_names();

/// Those that take the arguments equally well, of which Impala calls the first. An unknown type fits anywhere.
std::vector<const Overload*> best_overloads(std::span<const Overload> overloads, std::span<const Value> args);

}  // namespace galley::translate
