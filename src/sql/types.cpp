#include "sql/types.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/sql_text.h"

namespace galley::sql {

SqlType type_of(const TypeName& type) try {
  if (type.name == "ARRAY" && type.members.size() == 1) return SqlType::array(type_of(type.members[0]));
  if (type.name == "MAP" && type.members.size() == 2) {
    return SqlType::map(type_of(type.members[0]), type_of(type.members[1]));
  }
  if (type.name == "STRUCT") {
    std::vector<SqlType::Member> fields;
    fields.reserve(type.members.size());
    for (const TypeName& member : type.members) fields.push_back({member.field.text, type_of(member)});
    return SqlType::structure(std::move(fields));
  }
  std::string text = type.name;
  for (std::size_t i = 0; i < type.parameters.size(); ++i) text += formatted("{}{}", i ? ',' : '(', type.parameters[i]);
  return parse_sql_schema(type.parameters.empty() ? text : text + ')');
} catch (Error& error) {
  error.at(type.span);
  throw;
}

std::string catalog_name(SqlType type) {
  if (!type.is_nested()) return lower_cased(type.name());
  const bool has_fields = type.is(SqlType::Id::structure);
  std::string text = has_fields ? "struct<" : type.is(SqlType::Id::map) ? "map<" : "array<";
  for (const SqlType::Member& member : type.members()) {
    if (&member != type.members().data()) text += ',';
    if (has_fields) text += member.name + ':';
    text += catalog_name(member.type);
  }
  return text + '>';
}

}  // namespace galley::sql
