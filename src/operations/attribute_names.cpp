#include "operations/attribute_names.h"

#include <unordered_map>

#include "base/unicode.h"

namespace galley {

std::vector<NamedExpr> typed_attributes(const Stream& stream, const NameList& names, const Span& span) {
  std::unordered_map<std::string_view, const Column*> columns;
  // In the others a name may be a path, or stand for the line.
  if (stream.attributes && stream.type != RecordType::structured && stream.type != RecordType::plain_text) {
    for (const auto& [name, column] : *stream.attributes) columns.emplace(name, &column);
  }
  std::vector<NamedExpr> values;
  values.reserve(names.size());
  for (const std::string& name : names) {
    const auto found = columns.find(name);
    values.push_back({name, found == columns.end() ? stream.typed_attribute(name, span) : reference(*found->second)});
  }
  return values;
}

std::string attribute_meant(const Stream& stream, const std::string& name) {
  if (!stream.attributes) return name;
  const std::string* meant = &name;
  for (const auto& [own, column] : *stream.attributes) {
    if (!equal_ignoring_case(own, name)) continue;
    if (own == name || meant != &name || !column.type.sql) return name;
    meant = &own;
  }
  return *meant;
}

}  // namespace galley
