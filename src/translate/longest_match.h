#pragma once

#include "translate/regex.h"

// Impala's functions take the longest match at a place, and Java takes the first that it finds.
namespace galley::translate::regex {

struct Longest {
  /// The number that a group of the original has here.
  int number_of(int group) const { return group > 0 ? group + added_groups : 0; }

  std::string java;
  int added_groups = 0;
  bool is_reordered = false;
};

/// A pattern of Java that is proved to find the longest match, and if `style.captures` the same groups too.
std::optional<Longest> longest_in_java(const Node& root, Style style);

}  // namespace galley::translate::regex
