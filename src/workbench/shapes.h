#pragma once

#include <initializer_list>
#include <ranges>

#include "data/value.h"

// What the routes give is built as values, which are written as JSON and read back the same.
namespace galley::shape {

/// Anything that a member can be made of.
struct Member {
  Member() = default;
  Member(Value given) : value(std::move(given)) {}
  Member(bool given) : value(given) {}
  Member(int given) : value(given) {}
  Member(std::size_t given) : value(static_cast<std::int64_t>(given)) {}
  Member(const char* given) : value(given) {}
  Member(std::string_view given) : value(given) {}
  Member(const std::string& given) : Member(std::string_view(given)) {}
  Member(const std::optional<std::string>& given) : Member(given ? Member(*given) : Member()) {}
  Member(const std::vector<std::string>& texts);

  Value value;
};

Value object(std::initializer_list<std::pair<std::string_view, Member>> members = {});

Value list(const auto& items, const auto& member_for) {
  std::vector<Value> values;
  for (const auto& item : items) values.push_back(Member(member_for(item)).value);
  return Value::array(std::move(values));
}

/// NULL if there is no such member, or this is no object.
const Value& at(const Value& object, std::string_view name);
/// Empty for NULL.
std::string text_at(const Value& object, std::string_view name);
/// None for NULL.
const Record& members_at(const Value& object, std::string_view name);

std::vector<std::string> texts(const Value& list);

std::string to_json(const Value& value);
/// NULL for an empty text.
Value from_json(std::string_view json);

}  // namespace galley::shape
