// Maps to and from arrays and texts.
#include <algorithm>
#include <array>

#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// An array with an element for each key and its value.
Resolver listing(SqlType (*element)(SqlType map), Value (*make)(const Value& key, const Value& value)) {
  return taking(1, [=](SqlArguments arguments) -> Resolved {
    const SqlType map = arguments[0].type;
    if (!map.is(Id::map)) return std::nullopt;
    return strict_signature({map}, SqlType::array(element(map)), [make](BoxedRow row) {
      const Values& entries = row[0].items();
      Values items(entries.size() / 2);
      for (std::size_t at = 0; at < items.size(); ++at) items[at] = make(entries[2 * at], entries[2 * at + 1]);
      return Value::array(std::move(items));
    });
  });
}

Resolved resolve_from_arrays(SqlArguments arguments) {
  const auto key_array = as_array(arguments[0].type);
  const auto value_array = as_array(arguments[1].type);
  if (!key_array || !value_array) return std::nullopt;
  const SqlType map = checked_map_type(key_array->element(), value_array->element());
  const auto code = [map](BoxedRow row) {
    const Values& keys = row[0].items();
    const Values& values = row[1].items();
    if (keys.size() != values.size()) {
      throw Error(Code::data, "a map cannot have {} keys and {} values", keys.size(), values.size());
    }
    Values entries(2 * keys.size());
    for (std::size_t at = 0; at < entries.size(); ++at) entries[at] = (at % 2 == 0 ? keys : values)[at / 2];
    return checked_map(std::move(entries), map);
  };
  return strict_signature({*key_array, *value_array}, map, code, Effect::may_fail);
}

/// Of parts that each hold key, value ... It is NULL if one of them is.
Value map_of_parts(BoxedRow parts, SqlType map) {
  Int128 length = 0;
  for (const Value& part : parts) {
    if (part.is_null()) return {};
    length += part.items().size() / 2;
  }
  Values entries;
  entries.reserve(2 * checked_length(length));
  for (const Value& part : parts) entries.append_range(part.items());
  return checked_map(std::move(entries), map);
}

Resolved resolve_from_entries(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!type.is(Id::array) || !type.element().is(Id::structure)) return std::nullopt;
  const auto fields = type.element().members();
  if (fields.size() != 2) return std::nullopt;
  const SqlType map = checked_map_type(fields[0].type, fields[1].type);
  return strict_signature(
      {type}, map, [map](BoxedRow row) { return map_of_parts(row[0].items(), map); }, Effect::may_fail);
}

Resolved resolve_map_concat(SqlArguments arguments) {
  const auto map = arguments.empty() ? SqlType::map(Id::string, Id::string) : common_type(types_of(arguments));
  if (!map || !map->is(Id::map)) return std::nullopt;
  return strict_signature(std::vector(arguments.size(), *map), *map, std::bind_back(map_of_parts, *map),
                          Effect::may_fail);
}

Resolver str_to_map(const Resolver& splitting) {
  const SqlType text = Id::string;
  const SqlType map = SqlType::map(text, text);
  const auto code = [map, split = Delegate(splitting, {{text}, {text}, {Id::integer}})](BoxedRow row) mutable {
    const Value pairs = split(std::array{row[0].borrowed(), row[1].borrowed(), Value(-1)});
    Values entries;
    for (const Value& pair : pairs.items()) {
      const Value parts = split(std::array{pair.borrowed(), row[2].borrowed(), Value(2)});
      entries.push_back(parts.items()[0]);
      entries.push_back(parts.items().size() > 1 ? parts.items()[1] : Value());
    }
    return checked_map(std::move(entries), map);
  };
  Signature whole = strict_signature({text, text, text}, map, code, Effect::may_fail);
  return one_of(with_defaults({std::move(whole)}, {Value(","), Value(":")}));
}

}  // namespace

void add_sql_maps(Registry& registry) {
  registry.add({{"map_keys"},
                "map_keys(map): an array of the keys.",
                {"map_keys(map('a', 1, 'b', 2))", "[a, b]"},
                listing([](SqlType map) { return map.key(); }, [](const Value& key, const Value&) { return key; })});
  registry.add(
      {{"map_values"},
       "map_values(map): an array of the values.",
       {"map_values(map('a', 1, 'b', 2))", "[1, 2]"},
       listing([](SqlType map) { return map.value(); }, [](const Value&, const Value& value) { return value; })});
  registry.add({{"map_entries"},
                "map_entries(map): an array of structs with the fields key and value.",
                {"map_entries(map('a', 1, 'b', 2))", "[{a, 1}, {b, 2}]"},
                listing([](SqlType map) { return SqlType::structure({{"key", map.key()}, {"value", map.value()}}); },
                        [](const Value& key, const Value& value) { return Value::array({key, value}); })});
  registry.add({{"map_from_arrays"},
                "map_from_arrays(keys, values): a map of two arrays of one length.",
                {"map_from_arrays(array('a', 'b'), array(1, 2))", "{a -> 1, b -> 2}"},
                taking(2, resolve_from_arrays)});
  registry.add({{"map_from_entries"},
                "map_from_entries(array): a map of structs that each have a key and a value.",
                {"map_from_entries(array(struct('a', 1), struct('b', 2)))", "{a -> 1, b -> 2}"},
                taking(1, resolve_from_entries)});
  registry.add({{"map_concat"},
                "map_concat(map, ...): the entries of all the maps. A key that comes twice is an error.",
                {"map_concat(map('a', 1), map('b', 2))", "{a -> 1, b -> 2}"},
                resolve_map_concat});
  registry.add({{"str_to_map"},
                "str_to_map(text[, between_pairs[, after_key]]): a map of texts, split by two regexes, which are ',' "
                "and ':' unless given.",
                {"str_to_map('a:1,b')", "{a -> 1, b -> null}"},
                str_to_map(resolver_of(registry, "split"))});
}

}  // namespace galley
