#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/unicode.h"

namespace galley {

/// The attributes that a column list gives: each name once, and no `_`.
std::vector<std::string> attribute_names(const std::vector<std::string>& columns, bool skips_underscore = true);

/// Of the first item whose name is spelt so, or else of the first in another letter case.
template <class NameOf = std::identity>
std::optional<std::size_t> place_of_name(const auto& items, std::string_view name, NameOf name_of = {}) {
  const auto is_alike = [&](std::string_view own) { return equal_ignoring_case(own, name); };
  auto found = std::ranges::find(items, name, name_of);
  if (found == items.end()) found = std::ranges::find_if(items, is_alike, name_of);
  if (found == items.end()) return std::nullopt;
  return found - items.begin();
}

}  // namespace galley
