#include "connectors/column_names.h"

#include <ranges>
#include <unordered_set>

namespace galley {

std::vector<std::string> attribute_names(const std::vector<std::string>& columns, bool skips_underscore) {
  std::unordered_set<std::string_view> seen;
  if (skips_underscore) seen.insert("_");
  std::vector<std::string> names;
  for (const std::string& column : columns) {
    if (seen.insert(column).second) names.push_back(column);
  }
  return names;
}

}  // namespace galley
