#include "connectors/schema_text.h"

#include "base/error.h"
#include "connectors/quoting.h"

namespace galley {
namespace {

using Id = SqlType::Id;

std::string type_text(SqlType type) {
  if (type.is(Id::array)) return formatted("ARRAY<{}>", type_text(type.element()));
  if (type.is(Id::map)) return formatted("MAP<{}, {}>", type_text(type.key()), type_text(type.value()));
  return type.is(Id::structure) ? formatted("STRUCT<{}>", schema_text(type.members())) : type.name();
}

}  // namespace

std::string schema_text(std::span<const SqlType::Member> members) {
  std::string text;
  for (const auto& [name, type] : members) {
    text += formatted("{}{} {}", text.empty() ? "" : ", ", quoted_name(name, '`'), type_text(type));
  }
  return text;
}

}  // namespace galley
