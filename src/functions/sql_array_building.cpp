// The functions of arrays that go by the places of the elements.
#include <algorithm>

#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

bool are_counts(SqlArguments arguments) {
  return std::ranges::all_of(
      arguments, [](const SqlArgument& argument) { return converts_implicitly(argument.type, Id::integer); });
}

Resolver size(bool takes_map) {
  return taking(1, [=](SqlArguments arguments) -> Resolved {
    const bool is_map = takes_map && arguments[0].type.is(Id::map);
    const auto type = is_map ? arguments[0].type : as_array(arguments[0].type);
    if (!type) return std::nullopt;
    return strict_signature({*type}, Id::integer, [=](BoxedRow row) {
      return Value(static_cast<std::int32_t>(row[0].items().size() / (is_map ? 2 : 1)));
    });
  });
}

Value joined_elements(BoxedRow row) {
  std::string text;
  bool is_first = true;
  for (const Value& item : row[0].items()) {
    if (item.is_null() && row.size() < 3) continue;
    const std::string_view separator = std::exchange(is_first, false) ? "" : row[1].as_string();
    const std::string_view part = (item.is_null() ? row[2] : item).as_string();
    if (text.size() + separator.size() + part.size() > max_text_bytes) {
      throw Error(Code::limit, "the result of array_join is longer than {} bytes", max_text_bytes);
    }
    text.append(separator).append(part);
  }
  return Value(std::string_view(text));
}

Resolved resolve_compact(SqlArguments arguments) {
  return as_array(arguments[0].type).transform([](SqlType array) {
    return strict_signature({array}, array, [](BoxedRow row) {
      Values items = row[0].items();
      std::erase_if(items, [](const Value& item) { return item.is_null(); });
      return Value::array(std::move(items));
    });
  });
}

/// The item ends up at the position, which counts from 1 or back from -1. NULLs fill any gap.
Value inserted(const Value& array, std::int64_t position, const Value& item) {
  if (position == 0) throw Error(Code::data, "there is no index 0: the first is 1, and the last -1");
  const Values& old = array.items();
  const std::size_t length = checked_length(std::max(std::abs(position), std::ssize(old) + 1));
  Values items;
  items.reserve(length);
  if (position < 0) items.resize(length - 1 - old.size());
  items.append_range(old);
  items.resize(length - 1);
  items.insert(position > 0 ? items.begin() + (position - 1) : items.end() + (position + 1), item);
  return Value::array(std::move(items));
}

/// Without a position of its own, that is the second of three arguments.
Resolver inserting(std::optional<std::int32_t> position) {
  return taking(position ? 2 : 3, [=](SqlArguments arguments) -> Resolved {
    const auto given = as_array(arguments[0].type);
    const SqlType item = arguments.back().type;
    if (!given || (!position && !are_counts(arguments.subspan(1, 1)))) return std::nullopt;
    const auto element = (has_order(item) && has_order(*given) ? comparable_type(given->element(), item)
                                                               : common_type(given->element(), item));
    if (!element) return std::nullopt;
    const SqlType array = SqlType::array(*element);
    const auto code = [=](BoxedRow row, TextArena&) {
      if (std::ranges::any_of(row.first(row.size() - 1), &Value::is_null)) return Value();
      return inserted(row[0], position.value_or(row[1].as_int()), row.back());
    };
    if (position) return boxed_signature({array, *element}, array, code);
    return boxed_signature({array, Id::integer, *element}, array, code, Effect::may_fail);
  });
}

Resolved resolve_repeat(SqlArguments arguments) {
  if (!are_counts(arguments.last(1))) return std::nullopt;
  const auto code = [](BoxedRow row, TextArena&) {
    if (row[1].is_null()) return Value();
    // A borrowed text is copied first, so that the elements share it.
    return Value::array(Values(checked_length(std::max(row[1].as_int(), 0)), Value(row[0])));
  };
  return boxed_signature({arguments[0].type, Id::integer}, SqlType::array(arguments[0].type), code, Effect::may_fail);
}

Value slice_of_array(BoxedRow row) {
  const Values& items = row[0].items();
  const std::int64_t start = row[1].as_int();
  const std::int64_t length = row[2].as_int();
  if (start == 0) throw Error(Code::data, "a slice cannot start at 0: the first index is 1, and the last -1");
  if (length < 0) throw Error(Code::data, "the length of a slice cannot be negative: {}", length);
  const std::int64_t first = start > 0 ? start - 1 : start + std::ssize(items);
  if (first < 0 || first >= std::ssize(items)) return Value::array({});
  return Value::array({items.begin() + first, items.begin() + std::min(first + length, std::ssize(items))});
}

Resolved resolve_slice(SqlArguments arguments) {
  const auto array = as_array(arguments[0].type);
  if (!array || !are_counts(arguments.last(2))) return std::nullopt;
  return strict_signature({*array, Id::integer, Id::integer}, *array, slice_of_array, Effect::may_fail);
}

Value flattened(BoxedRow row) {
  Int128 length = 0;
  for (const Value& inner : row[0].items()) {
    if (inner.is_null()) return {};
    length += inner.items().size();
  }
  Values items;
  items.reserve(checked_length(length));
  for (const Value& inner : row[0].items()) items.append_range(inner.items());
  return Value::array(std::move(items));
}

Resolved resolve_flatten(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!type.is(Id::array) || !type.element().is(Id::array)) return std::nullopt;
  return strict_signature({type}, type.element(), flattened);
}

Value zipped(BoxedRow arrays) {
  std::size_t length = 0;
  for (const Value& array : arrays) length = std::max(length, array.items().size());
  Values rows(length);
  for (std::size_t at = 0; at < length; ++at) {
    Values fields(arrays.size());
    std::ranges::transform(arrays, fields.begin(), [at](const Value& array) {
      return at < array.items().size() ? array.items()[at] : Value();
    });
    rows[at] = Value::array(std::move(fields));
  }
  return Value::array(std::move(rows));
}

Resolved resolve_zip(SqlArguments arguments) {
  std::vector<SqlType> parameters;
  std::vector<SqlType::Member> fields;
  for (const SqlArgument& argument : arguments) {
    const auto array = as_array(argument.type);
    if (!array) return std::nullopt;
    parameters.push_back(*array);
    fields.push_back({argument.name.empty() ? std::to_string(fields.size()) : argument.name, array->element()});
  }
  return strict_signature(std::move(parameters), SqlType::array(SqlType::structure(std::move(fields))), zipped);
}

}  // namespace

void add_sql_array_building(Registry& registry) {
  const SqlType text = Id::string;
  registry.add({{"size", "cardinality"},
                "size(array), size(map): the number of elements or of keys.",
                {"size(array(1, NULL))", "2"},
                size(true)});
  registry.add(
      {{"array_size"}, "array_size(array): the number of elements.", {"array_size(array(1, NULL))", "2"}, size(false)});
  registry.add(
      {{"array_join"},
       "array_join(array, separator[, null_text]): the elements as one text. Without null_text, NULLs are left out.",
       {"array_join(array('a', NULL, 'b'), '-')", "a-b"},
       one_of({strict_signature({SqlType::array(text), text}, text, joined_elements),
               strict_signature({SqlType::array(text), text, text}, text, joined_elements)})});
  registry.add({{"array_compact"},
                "array_compact(array): the elements that are not NULL.",
                {"array_compact(array(1, NULL, 2))", "[1, 2]"},
                taking(1, resolve_compact)});
  registry.add({{"array_append"},
                "array_append(array, x): the array with x as its last element.",
                {"array_append(array(1, 2), NULL)", "[1, 2, null]"},
                inserting(-1)});
  registry.add({{"array_prepend"},
                "array_prepend(array, x): the array with x as its first element.",
                {"array_prepend(array(1, 2), 3)", "[3, 1, 2]"},
                inserting(1)});
  registry.add(
      {{"array_insert"},
       "array_insert(array, index, x): the array with x at that index, from 1 or back from -1. NULLs fill any gap.",
       {"array_insert(array(1, 2), 4, 9)", "[1, 2, null, 9]"},
       inserting(std::nullopt)});
  registry.add({{"array_repeat"},
                "array_repeat(x, count): an array of so many times x.",
                {"array_repeat('a', 2)", "[a, a]"},
                taking(2, resolve_repeat)});
  registry.add({{"slice"},
                "slice(array, start, length): at most so many elements. The start counts from 1, or back from -1.",
                {"slice(array(1, 2, 3, 4), -3, 2)", "[2, 3]"},
                taking(3, resolve_slice)});
  registry.add({{"flatten"},
                "flatten(arrays): the elements of an array's arrays. It is NULL if one of those is.",
                {"flatten(array(array(1, 2), array(3)))", "[1, 2, 3]"},
                taking(1, resolve_flatten)});
  registry.add({{"arrays_zip"},
                "arrays_zip(array, ...): a struct for each place, with NULL for the arrays that are too short.",
                {"arrays_zip(array(1, 2), array('a'))", "[{1, a}, {2, null}]"},
                resolve_zip});
}

}  // namespace galley
