#include <algorithm>
#include <unordered_set>

#include "data/recipes.h"
#include "data/spatial.h"
#include "data/value_text.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

/// Two integers compare exactly, anything else as Doubles.
template <class Test, class Cell>
bool holds(Cell a, Cell b) {
  if constexpr (std::is_same_v<Cell, Number>) {
    return a.is_double() || b.is_double() ? Test()(a.to_double(), b.to_double()) : Test()(a.to_long(), b.to_long());
  } else {
    return Test()(a, b);
  }
}

template <class Test, class Cell>
const FunctionPtr& test_of(const char* symbol) {
  return once([symbol] { return scalar({.name = symbol}, [](Cell a, Cell b) { return holds<Test>(a, b); }); });
}

template <class Test>
const FunctionPtr& numeric_test(Kind kind, const char* symbol) {
  if (kind == Kind::int64) return test_of<Test, std::int64_t>(symbol);
  if (kind == Kind::float64) return test_of<Test, double>(symbol);
  return test_of<Test, Number>(symbol);
}

bool equal_by_left(const Value& left, const Value& right) {
  if (left.is_number()) return holds<std::equal_to<>>(left.as_number(), galley::required_number(right));
  if (left.tag() == Value::Tag::boolean) return left.as_bool() == galley::truth(right);
  if (left.is_array() && !right.is_array()) return left.items().size() == 1 && same_value(left.items()[0], right);
  return same_value(left, right);
}

/// Equal for the same values. Java's hash code is not, as it minds the attributes of a geometry.
struct ValueHash {
  std::size_t operator()(const Value& value, int depth = 0) const {
    if (value.is_string()) return std::hash<std::string_view>()(value.as_string());
    std::size_t hash = 0;
    if (value.is_spatial()) {
      const BoundingBox box = box_of(wkb_of(geometry_of(value)));
      for (const double edge : {box.west, box.east, box.south, box.north}) hash = hash * 31 + std::hash<double>()(edge);
    } else if (value.is_array()) {
      for (const Value& item : value.items()) hash = hash * 31 + (*this)(item, deeper(depth));
    } else if (value.has_members()) {
      for (const auto& [name, member] : value.members())
        hash += std::hash<std::string>()(name) ^ (*this)(member, deeper(depth));
    } else {
      hash = static_cast<std::size_t>(java_hash(value));
    }
    return hash;
  }
};

struct SameValue {
  bool operator()(const Value& a, const Value& b) const { return same_value(a, b); }
};

}  // namespace

const FunctionPtr& compare(Order order, Kind kind) {
  if (order == Order::less) return numeric_test<std::less<>>(kind, "<");
  if (order == Order::less_or_equal) return numeric_test<std::less_equal<>>(kind, "<=");
  if (order == Order::greater) return numeric_test<std::greater<>>(kind, ">");
  return numeric_test<std::greater_equal<>>(kind, ">=");
}

const FunctionPtr& equal(Kind kind) {
  if (kind == Kind::boolean) return test_of<std::equal_to<>, bool>("==");
  if (kind == Kind::string) return test_of<std::equal_to<>, std::string_view>("==");
  if (kind != Kind::any) return numeric_test<std::equal_to<>>(kind, "==");
  return once([] {
    return scalar({.name = "==", .effect = Effect::may_fail}, [](const Value& left, const Value& right) {
      return left.is_null() || right.is_null() ? std::nullopt : std::optional(equal_by_left(left, right));
    });
  });
}

const FunctionPtr& between() {
  return once([] {
    return scalar({.name = "BETWEEN"}, [](double x, double low, double high) { return low <= x && x <= high; });
  });
}

const FunctionPtr& member_of() {
  return once([] {
    return scalar({.name = "IN"}, [](const Value& value, const Value& values) {
      return std::ranges::any_of(elements_of(values), [&](const Value& item) { return same_value(item, value); });
    });
  });
}

FunctionPtr member_of_set(const Value& values) {
  const std::span<const Value> items = elements_of(values);
  const auto set = std::make_shared<std::unordered_set<Value, ValueHash, SameValue>>(items.begin(), items.end());
  const auto made = scalar({.name = formatted("in_set_of_{}", set->size())},
                           [set](const Value& value) { return set->contains(value); });
  return with_recipe(made, member_of_set, values);
}

}  // namespace galley::kernels
