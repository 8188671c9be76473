#pragma once

#include <string>
#include <vector>

namespace galley {
struct Registry;
}

namespace galley::tdl {

/// What the parser must know of a plug-in's operator.
struct WordOperator {
  /// In capitals.
  std::string word;
  int priority = 0;
  bool is_prefix = false;
};

using WordOperators = std::vector<WordOperator>;

WordOperators word_operators_of(const Registry& registry);

}  // namespace galley::tdl
