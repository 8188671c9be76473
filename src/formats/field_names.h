#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace galley {

/// A list of names, in which one is found as it is spelt, or else in another letter case.
class FieldNames {
 public:
  FieldNames() = default;
  explicit FieldNames(const std::vector<std::string>& names);

  /// The names of a header, made distinct: an empty one is `_c` and its place, and a second `a` is `a_2`.
  static FieldNames distinct(const std::vector<std::string>& header);

  const std::vector<std::string>& list() const { return names_; }
  std::size_t size() const { return names_.size(); }

  /// Returns the place.
  std::size_t add(std::string_view name);
  std::optional<std::size_t> find(std::string_view name) const;

  /// The same, and quick if the name is at the `likely` place, as the keys of JSON objects mostly are.
  std::optional<std::size_t> find(std::string_view name, std::size_t likely) const {
    return likely < names_.size() && names_[likely] == name ? likely : find(name);
  }

 private:
  std::vector<std::string> names_;
  /// By a hash that ignores the case.
  std::unordered_multimap<std::size_t, std::size_t> places_;
};

}  // namespace galley
