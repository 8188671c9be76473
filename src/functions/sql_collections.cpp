#include "functions/sql_collections.h"

#include <algorithm>

#include "formats/sql_text.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

bool mixes_text(SqlType a, SqlType b) {
  if (a.is(Id::null) || b.is(Id::null)) return false;
  if (!a.is_nested()) return a.is(Id::string) != b.is(Id::string);
  const auto type = &SqlType::Member::type;
  return !std::ranges::equal(a.members(), b.members(), std::not_fn(mixes_text), type, type);
}

}  // namespace

std::optional<SqlType> comparable_type(SqlType a, SqlType b) {
  const std::optional<SqlType> common = common_type(a, b);
  return common && has_order(*common) && !mixes_text(a, b) ? common : std::nullopt;
}

std::optional<SqlType> as_array(SqlType type) {
  if (type.is(Id::null)) return SqlType::array(type);
  return type.is(Id::array) ? std::optional(type) : std::nullopt;
}

std::size_t checked_length(Int128 length) {
  if (length > max_array_length) {
    throw Error(Code::limit, "an array would have {} elements, and can have at most {}", length, max_array_length);
  }
  return static_cast<std::size_t>(length);
}

Value checked_map(Values entries, SqlType type) {
  Values keys;
  keys.reserve(entries.size() / 2);
  for (std::size_t at = 0; at < entries.size(); at += 2) {
    if (entries[at].is_null()) throw Error(Code::data, "a map's key cannot be NULL");
    keys.push_back(entries[at].borrowed());
  }
  std::ranges::sort(keys, ValueOrder());
  if (const auto twice = std::ranges::adjacent_find(keys, is_equal<Value>); twice != keys.end()) {
    throw Error(Code::data, "a map has the key {} twice", sql_literal(*twice, type.key()));
  }
  return Value::array(std::move(entries));
}

SqlType checked_map_type(SqlType key, SqlType value) {
  if (!has_order(key)) throw Error(Code::script, "a map's key cannot be or hold a map, as {} does", key.name());
  return SqlType::map(key, value);
}

}  // namespace galley
