#include "operations/sql_values.h"

#include <map>

#include "base/unicode.h"
#include "data/recipes.h"
#include "data/value_text.h"
#include "formats/sql_text.h"
#include "functions/sql_casts.h"
#include "operations/coercions.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Id = SqlType::Id;

bool is_plain(SqlType type) {
  return type.is_integral() || type.is_floating() || type.is(Id::boolean) || type.is(Id::string) || type.is(Id::null);
}

Value tdl_value(const Value& value, SqlType type) {
  if (value.is_null() || is_plain(type)) return value;
  if (!type.is_nested()) return Value(std::string_view(from_utf8_lossy(sql_text(value, type))));
  const std::vector<Value>& items = value.items();
  if (type.is(Id::array)) {
    std::vector<Value> elements;
    elements.reserve(items.size());
    for (const Value& item : items) elements.push_back(tdl_value(item, type.element()));
    return Value::array(std::move(elements));
  }
  Record members;
  if (type.is(Id::map)) {
    for (std::size_t at = 0; at < items.size(); at += 2) {
      members.put(from_utf8_lossy(sql_text(items[at], type.key())), tdl_value(items[at + 1], type.value()));
    }
  } else {
    for (std::size_t at = 0; at < items.size(); ++at) {
      members.put(type.members()[at].name, tdl_value(items[at], type.members()[at].type));
    }
  }
  return Value::record(Value::Tag::map, std::move(members));
}

FunctionPtr as_arrays_and_maps(SqlType type) {
  const auto convert = [type](const Value& nested) { return tdl_value(nested, type); };
  return with_recipe(scalar({.name = "as arrays and maps"}, convert), as_arrays_and_maps, type);
}

/// STRING for the kinds that prove no type.
SqlType type_of_kind(Kind kind) {
  if (kind == Kind::boolean) return Id::boolean;
  if (kind == Kind::int32) return Id::integer;
  if (kind == Kind::int64) return Id::bigint;
  return kind == Kind::float64 ? Id::double_precision : Id::string;
}

/// One object for each type, so that equal calls are seen to be equal.
FunctionPtr labelling(SqlType type) {
  static const auto functions = [] {
    std::map<SqlType, FunctionPtr> all;
    for (const Kind kind : {Kind::boolean, Kind::int32, Kind::int64, Kind::float64, Kind::string}) {
      const SqlType own = type_of_kind(kind);
      all[own] = std::make_shared<const Function>(
          Function{.name = own.name(), .parameters = {{kind}}, .result = Type::of(own, false), .make_kernel = [] {
                     return std::make_unique<FirstArgument>();
                   }});
    }
    return all;
  }();
  return functions.at(type);
}

/// An element of an ARRAY of the type, or a value of it.
Value sql_value(const Value& value, SqlType type) {
  return value.is_null() || !type.is(Id::string) ? value : Value(std::string_view(well_formed(text_of(value))));
}

}  // namespace

ExprPtr as_tdl_value(const ExprPtr& value) {
  const SqlType type = value->type.sql;
  if (!type || is_plain(type)) return value;
  if (type.is(Id::binary)) {
    static const FunctionPtr decode = scalar(
        {.name = "text"}, [](std::string_view bytes, TextArena& arena) { return arena.copy(from_utf8_lossy(bytes)); });
    return call(decode, {value});
  }
  if (!type.is_nested()) return call(kernels::sql_cast(type, Id::string), {value});
  return call(as_arrays_and_maps(type), {value});
}

ExprPtr as_sql_value(const ExprPtr& value) {
  if (value->type.sql) return value;
  const SqlType type = type_of_kind(value->type.kind);
  return call(labelling(type), {type.is(Id::string) ? as_text(value) : value});
}

ExprPtr sql_constant(const Value& value) {
  if (value.is_null()) return constant(value, SqlType(Id::null));
  std::optional<Kind> kind;
  for (const Value& element : elements_of(value)) {
    if (!element.is_null()) kind = common_kind(kind.value_or(kind_of(element.tag())), kind_of(element.tag()));
  }
  const SqlType type = kind ? type_of_kind(*kind) : SqlType(Id::null);
  if (!value.is_array()) return constant(sql_value(value, type), type);
  std::vector<Value> elements;
  elements.reserve(value.items().size());
  for (const Value& element : value.items()) elements.push_back(sql_value(element, type));
  return constant(Value::array(std::move(elements)), SqlType::array(type));
}

Rel project_only(Rel input, std::vector<op::Definition> definitions) {
  op::Project project{std::move(definitions)};
  std::vector<Column> columns = defined_columns(project);
  return make_node(std::move(project), {std::move(input)}, std::move(columns));
}

}  // namespace galley
