#include "workbench/shapes.h"

#include "base/unicode.h"
#include "data/value_text.h"
#include "formats/json.h"

namespace galley::shape {

Member::Member(const std::vector<std::string>& texts) : value(list(texts, std::identity())) {}

Value object(std::initializer_list<std::pair<std::string_view, Member>> members) {
  Record record;
  for (const auto& [name, member] : members) record.put(name, member.value);
  return Value::record(Value::Tag::map, std::move(record));
}

const Value& at(const Value& object, std::string_view name) {
  static const Value absent;
  const Value* const found = object.has_members() ? object.members().find(name) : nullptr;
  return found ? *found : absent;
}

std::string text_at(const Value& object, std::string_view name) {
  const Value& member = at(object, name);
  return member.is_null() ? "" : text_of(member);
}

const Record& members_at(const Value& object, std::string_view name) {
  static const Record none;
  const Value& member = at(object, name);
  return member.has_members() ? member.members() : none;
}

std::vector<std::string> texts(const Value& list) {
  std::vector<std::string> all;
  for (const Value& item : elements_of(list)) all.push_back(text_of(item));
  return all;
}

std::string to_json(const Value& value) {
  std::string json;
  append_json(json, value);
  return from_utf8_lossy(well_formed(json));
}

Value from_json(std::string_view json) {
  if (json.empty()) return {};
  const Value read = parse_structured(json);
  return json.starts_with('{') ? read : at(read, "");
}

}  // namespace galley::shape
