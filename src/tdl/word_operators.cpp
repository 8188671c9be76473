#include "tdl/word_operators.h"

#include "spi/registry.h"

namespace galley::tdl {

WordOperators word_operators_of(const Registry& registry) {
  WordOperators operators;
  for (const std::string& word : registry.operators.names()) {
    const auto& [function, priority] = *registry.operators.find(word);
    operators.push_back({word, priority, function->parameters.size() == 1});
  }
  return operators;
}

}  // namespace galley::tdl
