#include "functions/sql_collections.h"

#include <algorithm>

#include "formats/sql_text.h"
#include "functions/sql_casts.h"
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

bool is_comparable(SqlType type) {
  if (type.is(Id::map)) return false;
  return !type.is_nested() || std::ranges::all_of(type.members(), is_comparable, &SqlType::Member::type);
}

std::optional<SqlType> comparable_type(SqlType a, SqlType b) {
  const std::optional<SqlType> common = common_type(a, b);
  return common && is_comparable(*common) && !mixes_text(a, b) ? common : std::nullopt;
}

std::optional<SqlType> as_array(SqlType type) {
  if (type.is(Id::null)) return SqlType::array(type);
  return type.is(Id::array) ? std::optional(type) : std::nullopt;
}

std::vector<SqlType> types_of(SqlArguments arguments) {
  std::vector<SqlType> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &SqlArgument::type);
  return types;
}

Value required_constant(const SqlArgument& argument, SqlType type, std::string_view what) {
  if (!argument.constant || argument.constant->is_null() || !converts_implicitly(argument.type, type)) {
    throw Error(Code::script, "{} must be a constant {} that is not NULL", what, type.name());
  }
  if (argument.type == type) return *argument.constant;
  Random unused;
  return kernels::sql_cast(argument.type, type)->make_kernel()->call({&*argument.constant, 1}, unused);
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
  if (!is_comparable(key)) throw Error(Code::script, "a map's key cannot be or hold a map, as {} does", key.name());
  return SqlType::map(key, value);
}

Signature strict_signature(std::vector<SqlType> parameters, SqlType result, std::function<Value(BoxedRow)> code,
                           Effect effect) {
  const auto guarded = [code = std::move(code)](BoxedRow row, TextArena&) {
    return std::ranges::any_of(row, &Value::is_null) ? Value() : code(row);
  };
  return boxed_signature(std::move(parameters), result, guarded, effect);
}

Delegate::Delegate(const Resolver& resolver, const std::vector<SqlArgument>& arguments) {
  const Resolved signature = resolver(arguments);
  require(signature && signature->parameters == types_of(arguments), "a delegate's arguments do not fit");
  function_ = std::get<FunctionPtr>(signature->function);
}

Value Delegate::operator()(BoxedRow arguments) {
  if (!kernel_) kernel_ = function_->make_kernel();
  Random unused;
  return kernel_->call(arguments, unused);
}

Resolver resolver_of(const Registry& registry, std::string_view name) {
  const auto* const function = registry.sql_functions.find(name);
  require(function != nullptr, "a function is registered before one that it is built on");
  return (*function)->resolve;
}

Resolver taking(std::size_t fewest, std::size_t most, Resolver resolver) {
  return [=, resolver = std::move(resolver)](SqlArguments arguments) {
    return arguments.size() >= fewest && arguments.size() <= most ? resolver(arguments) : std::nullopt;
  };
}

void add_aggregate(Registry& registry, std::vector<std::string> names, std::string doc, Example example,
                   Resolver resolver, Resolver ignoring_nulls) {
  example.expression.insert(0, "SELECT ");
  registry.add(SqlFunction{std::move(names), std::move(doc), std::move(example), std::move(resolver),
                           SqlFunction::Sort::aggregate, std::move(ignoring_nulls)});
}

}  // namespace galley
