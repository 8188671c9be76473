#include "functions/arrays.h"

#include <algorithm>

#include "data/value_text.h"
#include "functions/java_string.h"
#include "functions/library.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Elements = std::span<const Value>;

void check_length(std::uint64_t length) {
  if (length <= max_array_length) return;
  throw Error(Code::limit, "an array of {} elements is too long: the limit is {}", length, max_array_length);
}

Error outside(Elements elements, std::int32_t index) {
  return Error(Code::data, "index {} is outside an array of length {}", index, elements.size());
}

/// The index of an element.
std::size_t element_index(Elements elements, std::int32_t index) {
  if (index < 0 || std::cmp_greater_equal(index, elements.size())) throw outside(elements, index);
  return index;
}

/// The index of an element, or of the place after the last.
std::size_t boundary_index(Elements elements, std::int32_t index) {
  if (index < 0 || std::cmp_greater(index, elements.size())) throw outside(elements, index);
  return index;
}

Value filled(std::int32_t length, const Value& value) {
  if (length < 0) throw Error(Code::data, "the length of an array cannot be negative, but is {}", length);
  check_length(length);
  // The first copy owns a String's bytes, and the others share them.
  return Value::array(std::vector<Value>(length, Value(value)));
}

Value with_inserted(Elements elements, std::size_t index, const Value& value) {
  std::vector<Value> items;
  items.reserve(elements.size() + 1);
  items.append_range(elements.first(index));
  items.push_back(value);
  items.append_range(elements.subspan(index));
  return Value::array(std::move(items));
}

Value sliced(Elements elements, std::int32_t from, std::int32_t to) {
  const Elements rest = elements.subspan(boundary_index(elements, from));
  if (to < from) throw Error(Code::data, "a slice cannot end at {}, before its start at {}", to, from);
  const std::size_t length = to - from;
  check_length(length);
  std::vector<Value> items(length);
  std::copy_n(rest.begin(), std::min(length, rest.size()), items.begin());
  return Value::array(std::move(items));
}

void join(std::string& out, Elements elements, std::string_view glue) {
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) out += glue;
    append_text(out, elements[i]);
    check_text_size(out.size());
  }
  finish_text(out);
}

void add_makers(Registry& registry) {
  registry.add(scalar({.name = "ARR_MAKE",
                       .doc = "An array of the arguments. An argument that is an array is one element.",
                       .example = {"ARR_MAKE(1, 'two', NULL)", "[1, two, null]"}},
                      [](Elements elements) { return Value::array({elements.begin(), elements.end()}); }));
  registry.add(scalar({.name = "ARR_FILL",
                       .doc = "An array of the given length, with the same value in every place.",
                       .example = {"ARR_FILL(3, 'x')", "[x, x, x]"},
                       .effect = Effect::may_fail},
                      [](std::int32_t length, const Value& value) { return filled(length, value); }));
  registry.add(scalar({.name = "ARR_RANGE",
                       .doc = "The whole numbers from the first bound up or down to the second, both included. "
                              "They are Integers if both bounds are, else Longs.",
                       .example = {"ARR_RANGE(2, -1)", "[2, 1, 0, -1]"},
                       .effect = Effect::may_fail},
                      [](Number from, Number to) { return range_array(from, to); }));
  registry.add(scalar({.name = "ARR_ADD",
                       .doc = "A copy of the array with the value as one more element at its end.",
                       .example = {"ARR_ADD([1, 2], 3)", "[1, 2, 3]"}},
                      [](const Value& array, const Value& value) {
                        const Elements elements = elements_of(array);
                        return with_inserted(elements, elements.size(), value);
                      }));
  registry.add(scalar({.name = "ARR_INSERT",
                       .doc = "A copy of the array with the value put in before the index, which may be its length.",
                       .example = {"ARR_INSERT([1, 2], 1, 'x')", "[1, x, 2]"},
                       .effect = Effect::may_fail},
                      [](const Value& array, std::int32_t index, const Value& value) {
                        const Elements elements = elements_of(array);
                        return with_inserted(elements, boundary_index(elements, index), value);
                      }));
  registry.add(scalar(
      {.name = "ARR_SLICE",
       .doc = "A new array of the elements from the first index to just before the second. "
              "Places past the end are NULL.",
       .example = {"ARR_SLICE([1, 2, 3], 1, 4)", "[2, 3, null]"},
       .effect = Effect::may_fail},
      [](const Value& array, std::int32_t from, std::int32_t to) { return sliced(elements_of(array), from, to); }));
}

void add_accessors(Registry& registry) {
  registry.add(scalar({.name = "ARR_LENGTH",
                       .doc = "The number of elements. NULL has none, and any other single value has one.",
                       .example = {"ARR_LENGTH([4, 5, 6])", "3"}},
                      [](const Value& array) { return static_cast<std::int32_t>(elements_of(array).size()); }));
  registry.add(scalar({.name = "ARR_EMPTY",
                       .doc = "True for an array without elements, and for NULL.",
                       .example = {"ARR_EMPTY([])", "true"}},
                      [](const Value& array) { return elements_of(array).empty(); }));
  registry.add(scalar({.name = "ARR_ITEM",
                       .doc = "The element at the index, counted from 0.",
                       .example = {"ARR_ITEM(['a', 'b'], 1)", "b"},
                       .effect = Effect::may_fail},
                      [](const Value& array, std::int32_t index) {
                        const Elements elements = elements_of(array);
                        return elements[element_index(elements, index)];
                      }));
  registry.add(scalar({.name = "ARR_PUT",
                       .doc = "Stores the value at the index, in the array itself, and gives the old element.",
                       .example = {"ARR_PUT(ARR_MAKE('a', 'b'), 1, 'c')", "b"},
                       .effect = Effect::mutates},
                      [](const Value& array, std::int32_t index, const Value& value) {
                        const std::size_t place = element_index(elements_of(array), index);
                        return array.is_array() ? std::exchange(array.items()[place], Value(value)) : array;
                      }));
  registry.add(scalar({.name = "ARR_CONTAINS",
                       .doc = "True when an element has the value's type and content. NULL can be found too.",
                       .example = {"ARR_CONTAINS([1, 2], 2L)", "false"},
                       .effect = Effect::may_fail},
                      [](const Value& array, const Value& value) {
                        return std::ranges::any_of(elements_of(array),
                                                   [&](const Value& element) { return same_value(element, value); });
                      }));
  registry.add(scalar({.name = "ARR_JOIN",
                       .doc = "The texts of the elements, with the glue between them.",
                       .example = {"ARR_JOIN([1, 'b', NULL], '-')", "1-b-null"},
                       .effect = Effect::may_fail},
                      [text = std::string()](const Value& array, std::string_view glue, TextArena& arena) mutable {
                        text.clear();
                        join(text, elements_of(array), glue);
                        return arena.copy(text);
                      }));
}

}  // namespace

Value range_array(Number from, Number to) {
  const std::int64_t first = from.to_long();
  const std::int64_t last = to.to_long();
  // Unsigned, as two Longs can be further apart than the greatest Long.
  const std::uint64_t distance = static_cast<std::uint64_t>(std::max(first, last)) - std::min(first, last);
  if (distance >= max_array_length) {
    throw Error(Code::limit, "the range from {} to {} is too long: the limit is {} elements", first, last,
                max_array_length);
  }
  const bool integers = from.width() == Number::Width::int32 && to.width() == Number::Width::int32;
  std::vector<Value> items;
  items.reserve(distance + 1);
  for (std::int64_t step = 0; std::cmp_less_equal(step, distance); ++step) {
    const std::int64_t number = first <= last ? first + step : first - step;
    items.push_back(integers ? Value(static_cast<std::int32_t>(number)) : Value(number));
  }
  return Value::array(std::move(items));
}

void add_array_functions(Registry& registry) {
  add_makers(registry);
  add_accessors(registry);
}

}  // namespace galley
