#include "formats/field_names.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

std::size_t hash_ignoring_case(std::string_view name) { return std::hash<std::string>()(lower_cased(name)); }

}  // namespace

FieldNames::FieldNames(const std::vector<std::string>& names) {
  for (const std::string& name : names) add(name);
}

FieldNames FieldNames::distinct(const std::vector<std::string>& header) {
  FieldNames spelt;
  for (const std::string& name : header) {
    if (!spelt.find(name)) spelt.add(name);
  }
  std::vector<std::size_t> uses(spelt.size());
  FieldNames names;
  for (const std::string& name : header) {
    std::size_t& count = uses[*spelt.find(name)];
    std::string own = name;
    if (name.empty() || count++ > 0) {
      own = name.empty() ? formatted("_c{}", names.size()) : formatted("{}_{}", name, count);
      while (spelt.find(own) || names.find(own)) own += '_';
    }
    names.add(own);
  }
  return names;
}

std::size_t FieldNames::add(std::string_view name) {
  places_.emplace(hash_ignoring_case(name), names_.size());
  names_.emplace_back(name);
  return names_.size() - 1;
}

std::optional<std::size_t> FieldNames::find(std::string_view name) const {
  std::optional<std::size_t> found;
  for (auto [entry, end] = places_.equal_range(hash_ignoring_case(name)); entry != end; ++entry) {
    const std::size_t place = entry->second;
    if (names_[place] == name) return place;
    if (equal_ignoring_case(names_[place], name)) found = std::min(place, found.value_or(place));
  }
  return found;
}

}  // namespace galley
