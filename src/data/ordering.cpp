#include "data/ordering.h"

#include <algorithm>

namespace galley {

std::weak_ordering compare_values(const Value& a, const Value& b) {
  if (a.tag() != b.tag() || a.is_null()) return a.tag() <=> b.tag();
  if (a.is_string()) return a.as_string() <=> b.as_string();
  if (a.tag() == Value::Tag::float64) {
    return is_less(b.as_double(), a.as_double()) <=> is_less(a.as_double(), b.as_double());
  }
  if (!a.is_array()) return a.as_long() <=> b.as_long();
  return std::lexicographical_compare_three_way(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                                                compare_values);
}

bool has_order(SqlType type) {
  return !type.is(SqlType::Id::map) && std::ranges::all_of(type.members(), has_order, &SqlType::Member::type);
}

Value normalized(const Value& value) {
  if (value.tag() == Value::Tag::float64) return Value(value.as_double() + 0.0);
  if (!value.is_array()) return value;
  std::vector<Value> items(value.items().size());
  std::ranges::transform(value.items(), items.begin(), normalized);
  return Value::array(std::move(items));
}

}  // namespace galley
