// Making arrays, structs and maps of their parts, and looking the parts up.
#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

Value all_of_row(BoxedRow row, TextArena&) { return Value::array({row.begin(), row.end()}); }

Resolved resolve_array(SqlArguments arguments) {
  return common_type(types_of(arguments)).transform([&](SqlType element) {
    return boxed_signature(std::vector(arguments.size(), element), SqlType::array(element), all_of_row);
  });
}

Resolved resolve_struct(SqlArguments arguments) {
  std::vector<SqlType::Member> fields;
  for (const SqlArgument& argument : arguments) {
    fields.push_back({argument.name.empty() ? formatted("col{}", fields.size() + 1) : argument.name, argument.type});
  }
  return boxed_signature(types_of(arguments), SqlType::structure(std::move(fields)), all_of_row);
}

Resolved resolve_named_struct(SqlArguments arguments) {
  if (arguments.size() % 2 != 0) return std::nullopt;
  std::vector<SqlType::Member> fields;
  for (std::size_t at = 0; at < arguments.size(); at += 2) {
    const auto name = constant_text(arguments[at]);
    if (!name)
      throw Error(Code::script, "argument {} of named_struct is a name, so it must be a constant STRING", at + 1);
    fields.push_back({std::string(*name), arguments[at + 1].type});
  }
  return boxed_signature(types_of(arguments), SqlType::structure(std::move(fields)), [](BoxedRow row, TextArena&) {
    Values values(row.size() / 2);
    for (std::size_t field = 0; field < values.size(); ++field) values[field] = row[2 * field + 1];
    return Value::array(std::move(values));
  });
}

Resolved resolve_map(SqlArguments arguments) {
  std::array<std::vector<SqlType>, 2> sides;
  for (std::size_t at = 0; at < arguments.size(); ++at) sides[at % 2].push_back(arguments[at].type);
  const auto key = common_type(sides[0]);
  const auto value = common_type(sides[1]);
  if (arguments.size() % 2 != 0 || !key || !value) return std::nullopt;
  std::vector<SqlType> parameters(arguments.size());
  for (std::size_t at = 0; at < parameters.size(); ++at) parameters[at] = at % 2 == 0 ? *key : *value;
  const SqlType type = checked_map_type(*key, *value);
  const auto code = [type](BoxedRow row, TextArena&) { return checked_map({row.begin(), row.end()}, type); };
  return boxed_signature(std::move(parameters), type, code, Effect::may_fail);
}

/// The value for the key in a row of a map and a key. Null if there is no such key.
const Value* find_value(BoxedRow row) {
  const Values& entries = row[0].items();
  for (std::size_t at = 0; at < entries.size(); at += 2) {
    if (is_equal(entries[at], row[1])) return &entries[at + 1];
  }
  return nullptr;
}

Signature value_lookup(SqlType map, SqlType key) {
  return strict_signature({SqlType::map(key, map.value()), key}, map.value(), [](BoxedRow row) {
    const Value* const value = find_value(row);
    return value ? *value : Value();
  });
}

Resolved resolve_contains_key(SqlArguments arguments) {
  const SqlType map = arguments[0].type;
  if (!map.is(Id::map) || arguments[1].type.is(Id::null)) return std::nullopt;
  return comparable_type(map.key(), arguments[1].type).transform([&](SqlType key) {
    return strict_signature({SqlType::map(key, map.value()), key}, Id::boolean,
                            [](BoxedRow row) { return Value(find_value(row) != nullptr); });
  });
}

struct Indexing {
  /// From 1 they also count back from -1, and 0 is an error.
  bool starts_at_one;
  /// The function that gives NULL where this one fails. Empty if that is this one.
  std::string_view lenient;

  Value operator()(BoxedRow row) const {
    const Values& items = row[0].items();
    const std::int64_t index = row[1].as_long();
    if (starts_at_one && index == 0) throw Error(Code::data, "there is no index 0: the first is 1, and the last -1");
    const std::int64_t place = !starts_at_one ? index : index > 0 ? index - 1 : index + std::ssize(items);
    if (place >= 0 && place < std::ssize(items)) return items[place];
    if (lenient.empty()) return {};
    throw Error(Code::data, "the index {} is out of bounds for an array of {} elements", index, items.size())
        .hint(formatted("{} gives NULL instead", lenient));
  }

  Resolved resolve(SqlArguments arguments) const {
    const auto array = as_array(arguments[0].type);
    const SqlType index = arguments[1].type;
    if (!array || !(index.is_integral() || index.is(Id::null))) return std::nullopt;
    const bool may_fail = !lenient.empty() || starts_at_one;
    return strict_signature({*array, Id::bigint}, array->element(), *this, may_fail ? Effect::may_fail : Effect::none);
  }
};

Resolved resolve_subscript(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!type.is(Id::map)) return Indexing{false, "get"}.resolve(arguments);
  return converts_implicitly(arguments[1].type, type.key()) ? Resolved(value_lookup(type, type.key())) : std::nullopt;
}

Resolver element_at(std::string_view lenient) {
  return taking(2, [=](SqlArguments arguments) {
    const SqlType type = arguments[0].type;
    if (!type.is(Id::map)) return Indexing{true, lenient}.resolve(arguments);
    return comparable_type(type.key(), arguments[1].type).transform([&](SqlType key) {
      return value_lookup(type, key);
    });
  });
}

}  // namespace

void add_sql_constructors(Registry& registry) {
  registry.add({{"array"},
                "array(x, ...): an array of the values, in their common type.",
                {"array(1, NULL)", "[1, null]"},
                resolve_array});
  registry.add(
      {{"struct"},
       "struct(x, ...): a struct of the values. A field is named as its column or alias is, or else col1, col2 ...",
       {"struct(1, 'a').col2", "a"},
       resolve_struct});
  registry.add({{"named_struct"},
                "named_struct(name, x, ...): a struct of the values, with these names.",
                {"named_struct('a', 1, 'b', 2).b", "2"},
                resolve_named_struct});
  registry.add({{"map"},
                "map(key, value, ...): a map. A key that is NULL or comes twice is an error.",
                {"map('a', 1, 'b', 2)", "{a -> 1, b -> 2}"},
                resolve_map});
  registry.add({{"[]"},
                "array[index], map[key]: the element, counting from 0, or the key's value. An index out of bounds is "
                "an error, and a missing key gives NULL.",
                {"array('a', 'b')[1]", "b"},
                taking(2, resolve_subscript)});
  registry.add({{"get"},
                "get(array, index): the element, counting from 0, or NULL if there is none.",
                {"get(array('a', 'b'), 2)", "NULL"},
                taking(2, [](SqlArguments arguments) { return Indexing{false, ""}.resolve(arguments); })});
  registry.add({{"element_at"},
                "element_at(array, index), element_at(map, key): as [], but counting from 1, or back from -1.",
                {"element_at(array('a', 'b'), -1)", "b"},
                element_at("try_element_at")});
  registry.add({{"try_element_at"},
                "try_element_at(array, index), try_element_at(map, key): as element_at, but NULL out of bounds.",
                {"try_element_at(array('a', 'b'), 3)", "NULL"},
                element_at("")});
  registry.add({{"map_contains_key"},
                "map_contains_key(map, key): whether the map has the key.",
                {"map_contains_key(map('a', NULL), 'a')", "true"},
                taking(2, resolve_contains_key)});
}

}  // namespace galley
