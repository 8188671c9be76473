#include "data/type.h"

#include <array>

namespace galley {

std::string type_name(Type type) {
  static constexpr std::array names{"Boolean", "Integer", "Long", "Double", "Number", "String", "Any", "Origin"};
  return std::string(names[std::to_underlying(type.kind)]) + (type.nullable && type.kind != Kind::any ? "?" : "");
}

}  // namespace galley
