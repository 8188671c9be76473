// The functions of arrays that compare elements: searching, sorting, and arrays as sets.
#include <algorithm>
#include <numeric>

#include "functions/sql_collections.h"
#include "functions/sql_library.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using RowCode = Value (*)(BoxedRow);

/// A result's type from that of the array.
using Typing = SqlType (*)(SqlType);

SqlType same_type(SqlType array) { return array; }
SqlType element_type(SqlType array) { return array.element(); }
SqlType boolean_type(SqlType) { return Id::boolean; }

Resolver of_array(Typing result, RowCode code) {
  return taking(1, [=](SqlArguments arguments) -> Resolved {
    const auto array = as_array(arguments[0].type);
    if (!array || !has_order(*array)) return std::nullopt;
    return strict_signature({*array}, result(*array), code);
  });
}

Resolver of_array_and_element(Typing result, RowCode code) {
  return taking(2, [=](SqlArguments arguments) -> Resolved {
    const auto given = as_array(arguments[0].type);
    const auto element = given ? comparable_type(given->element(), arguments[1].type) : std::nullopt;
    if (!element) return std::nullopt;
    const SqlType array = SqlType::array(*element);
    return strict_signature({array, *element}, result(array), code);
  });
}

Resolver of_two_arrays(Typing result, RowCode code) {
  return taking(2, [=](SqlArguments arguments) -> Resolved {
    const auto array = comparable_type(arguments[0].type, arguments[1].type).and_then(as_array);
    return array ? Resolved(strict_signature({*array, *array}, result(*array), code)) : std::nullopt;
  });
}

bool holds_null(const Value& array) { return std::ranges::any_of(array.items(), &Value::is_null); }

Value position(BoxedRow row) {
  const Values& items = row[0].items();
  const auto found = std::ranges::find_if(items, [&](const Value& item) { return is_equal(item, row[1]); });
  return Value(found == items.end() ? 0 : found - items.begin() + 1);
}

Value contains(BoxedRow row) {
  if (position(row).as_long() > 0) return Value(true);
  return holds_null(row[0]) ? Value() : Value(false);
}

Value without(BoxedRow row) {
  Values items = row[0].items();
  std::erase_if(items, [&](const Value& item) { return is_equal(item, row[1]); });
  return Value::array(std::move(items));
}

Value extreme_element(const Value& array, bool is_max) {
  const Value* best = nullptr;
  for (const Value& item : array.items()) {
    if (!item.is_null() && (!best || (is_max ? ValueOrder()(*best, item) : ValueOrder()(item, *best)))) best = &item;
  }
  return best ? *best : Value();
}

/// NULLs are first.
Values sorted(Values items) {
  std::ranges::stable_sort(items, ValueOrder());
  return items;
}

Value sorted_with_nulls_last(BoxedRow row) {
  Values items = sorted(row[0].items());
  std::ranges::rotate(items, std::ranges::find_if_not(items, &Value::is_null));
  return Value::array(std::move(items));
}

Resolved resolve_sort_array(SqlArguments arguments) {
  const auto array = as_array(arguments[0].type);
  if (!array || !has_order(*array) || (arguments.size() > 1 && !arguments[1].type.is(Id::boolean))) return std::nullopt;
  std::vector parameters{*array, SqlType(Id::boolean)};
  parameters.resize(arguments.size());
  return strict_signature(std::move(parameters), *array, [](BoxedRow row) {
    Values items = sorted(row[0].items());
    if (row.size() > 1 && !row[1].as_bool()) std::ranges::reverse(items);
    return Value::array(std::move(items));
  });
}

/// The first of each set of equal items, in their order.
Value distinct(Values items) {
  std::vector<std::uint32_t> places(items.size());
  std::iota(places.begin(), places.end(), 0U);
  std::ranges::sort(places, [&](std::uint32_t a, std::uint32_t b) {
    const auto order = compare_values(items[a], items[b]);
    return std::is_eq(order) ? a < b : std::is_lt(order);
  });
  const auto repeated = std::ranges::unique(places, [&](auto a, auto b) { return is_equal(items[a], items[b]); });
  places.erase(repeated.begin(), repeated.end());
  std::ranges::sort(places);
  Values firsts(checked_length(places.size()));
  std::ranges::transform(places, firsts.begin(), [&](std::uint32_t place) { return std::move(items[place]); });
  return Value::array(std::move(firsts));
}

Value united(BoxedRow row) {
  Values items = row[0].items();
  items.append_range(row[1].items());
  return distinct(std::move(items));
}

/// The elements of the first array that the second has, or those that it lacks.
Values sifted(BoxedRow row, bool keeps_shared) {
  const Values others = sorted(row[1].items());
  Values items = row[0].items();
  std::erase_if(
      items, [&](const Value& item) { return std::ranges::binary_search(others, item, ValueOrder()) != keeps_shared; });
  return items;
}

Value overlap(BoxedRow row) {
  if (!std::ranges::all_of(sifted(row, true), &Value::is_null)) return Value(true);
  const bool is_open = !row[0].items().empty() && !row[1].items().empty() && std::ranges::any_of(row, holds_null);
  return is_open ? Value() : Value(false);
}

}  // namespace

void add_sql_array_search(Registry& registry) {
  registry.add({{"array_contains"},
                "array_contains(array, x): whether an element equals x. If none does but one is NULL, it is NULL.",
                {"array_contains(array(1, 2), 2)", "true"},
                of_array_and_element(boolean_type, contains)});
  registry.add({{"array_position"},
                "array_position(array, x): the place of the first element that equals x, from 1, or else 0.",
                {"array_position(array(3, 2, 2), 2)", "2"},
                of_array_and_element([](SqlType) { return SqlType(Id::bigint); }, position)});
  registry.add({{"array_remove"},
                "array_remove(array, x): the array without the elements that equal x.",
                {"array_remove(array(3, 2, NULL, 2), 2)", "[3, null]"},
                of_array_and_element(same_type, without)});
  registry.add({{"array_min"},
                "array_min(array): the least element that is not NULL.",
                {"array_min(array(3, NULL, 2))", "2"},
                of_array(element_type, [](BoxedRow row) { return extreme_element(row[0], false); })});
  registry.add({{"array_max"},
                "array_max(array): the greatest element.",
                {"array_max(array(3, NULL, 2))", "3"},
                of_array(element_type, [](BoxedRow row) { return extreme_element(row[0], true); })});
  registry.add({{"sort_array"},
                "sort_array(array[, ascending]): the elements in order, with NULL as the least.",
                {"sort_array(array(3, NULL, 2))", "[null, 2, 3]"},
                taking(1, 2, resolve_sort_array)});
  registry.add({{"array_sort"},
                "array_sort(array[, (a, b) -> a negative INT if a comes first]): the elements in order. Without a "
                "lambda they are ascending, with NULLs last.",
                {"array_sort(array(3, NULL, 2))", "[2, 3, null]"},
                of_array(same_type, sorted_with_nulls_last)});
  registry.add({{"array_distinct"},
                "array_distinct(array): the first of each set of equal elements.",
                {"array_distinct(array(3, NULL, 3, 2, NULL))", "[3, null, 2]"},
                of_array(same_type, [](BoxedRow row) { return distinct(row[0].items()); })});
  registry.add({{"array_union"},
                "array_union(a, b): the different elements of both arrays.",
                {"array_union(array(3, 1, 3), array(2, 1))", "[3, 1, 2]"},
                of_two_arrays(same_type, united)});
  registry.add({{"array_intersect"},
                "array_intersect(a, b): the different elements of a that b has too.",
                {"array_intersect(array(3, 1, 3), array(2, 3))", "[3]"},
                of_two_arrays(same_type, [](BoxedRow row) { return distinct(sifted(row, true)); })});
  registry.add({{"array_except"},
                "array_except(a, b): the different elements of a that b lacks.",
                {"array_except(array(3, 1, 3), array(2, 1))", "[3]"},
                of_two_arrays(same_type, [](BoxedRow row) { return distinct(sifted(row, false)); })});
  registry.add({{"arrays_overlap"},
                "arrays_overlap(a, b): whether the arrays share an element. It is NULL if that depends on a NULL.",
                {"arrays_overlap(array(3, 1), array(2, 1))", "true"},
                of_two_arrays(boolean_type, overlap)});
}

}  // namespace galley
