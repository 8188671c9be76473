#include "sql/calls.h"

#include <algorithm>

#include "base/unicode.h"
#include "data/recipes.h"
#include "plan/builder.h"
#include "spi/scalar.h"

namespace galley::sql {
namespace {

using Id = SqlType::Id;

Error mismatch(const std::string& name, const SqlFunction& family, std::span<const Term> arguments) {
  std::string types;
  for (const Term& argument : arguments) types += (types.empty() ? "" : ", ") + argument.type().name();
  const bool is_operator = name[0] < 'a' || name[0] > 'z';
  return Error(Code::script, "{}{} does not take ({})", is_operator ? "the operator " : "", name, types)
      .hint(family.doc);
}

std::vector<SqlType> result_types(const Calls::AnyFunction& function) {
  return std::visit(Overloaded{[](const TableFunctionPtr&) { return std::vector<SqlType>(); },
                               [](const auto& other) { return std::vector{other->result.sql}; }},
                    function);
}

/// All that a member of a family depends on.
struct Choice {
  std::string name;
  bool ignores_nulls = false;
  std::vector<SqlArgument> arguments;
};

const Resolver& resolver_of(const SqlFunction& family, bool ignores_nulls) {
  return ignores_nulls ? family.resolve_ignoring_nulls : family.resolve;
}

template <class Described>
std::shared_ptr<const Described> chosen_again(const Registry& registry, const Choice& choice) {
  const auto* const family = registry.sql_functions.find(choice.name);
  require(family != nullptr, "an executor lacks a function");
  const std::optional<Signature> signature = resolver_of(**family, choice.ignores_nulls)(choice.arguments);
  require(signature.has_value(), "a function takes other arguments on an executor");
  return std::get<std::shared_ptr<const Described>>(signature->function);
}

/// With its name, and with a recipe.
Calls::AnyFunction as_chosen(const Calls::AnyFunction& function, const Registry& registry, const Choice& choice) {
  return std::visit(
      [&]<class Described>(const std::shared_ptr<const Described>& original) -> Calls::AnyFunction {
        Described copy = *original;
        copy.name = choice.name;
        const auto named = std::make_shared<const Described>(std::move(copy));
        return ((*named).*Described::code).recipe.make ? named
                                                       : with_recipe(named, chosen_again<Described>, registry, choice);
      },
      function);
}

FunctionPtr field_of_struct(std::size_t place, const SqlType::Member& field) {
  const Declaration declaration{.name = '.' + field.name};
  const FunctionPtr function = visit_sql_kind(field.type.kind(), [&]<class Cell>() {
    if constexpr (std::is_same_v<Cell, Value>) {
      return scalar(declaration, [place](const Value& row) { return row.is_null() ? row : row.items()[place]; });
    } else {
      return scalar(declaration, [place](const Value& row, [[maybe_unused]] TextArena& arena) -> std::optional<Cell> {
        if (row.is_null() || row.items()[place].is_null()) return std::nullopt;
        const Cell cell = unboxed<Cell>(row.items()[place]);
        if constexpr (std::is_same_v<Cell, std::string_view>) return arena.copy(cell);
        return cell;
      });
    }
  });
  return with_recipe(returning(function, field.type), field_of_struct, place, field);
}

FunctionPtr field_of_each(std::size_t place, const SqlType::Member& field) {
  const auto of_each = [place](const Value& rows) {
    if (rows.is_null()) return rows;
    std::vector<Value> fields;
    for (const Value& row : rows.items()) fields.push_back(row.is_null() ? row : row.items()[place]);
    return Value::array(std::move(fields));
  };
  const auto made = returning(scalar({.name = '.' + field.name}, of_each), SqlType::array(field.type));
  return with_recipe(made, field_of_each, place, field);
}

std::size_t place_of_field(SqlType structure, const std::string& name) {
  const std::span<const SqlType::Member> fields = structure.members();
  const auto matches = [&](const SqlType::Member& field) { return equal_ignoring_case(field.name, name); };
  const auto count = std::ranges::count_if(fields, matches);
  if (count == 1) return static_cast<std::size_t>(std::ranges::find_if(fields, matches) - fields.begin());
  if (count > 1) throw Error(Code::script, "the field {} is ambiguous in {}", shown(name), structure.name());
  std::vector<std::string> names;
  for (const SqlType::Member& field : fields) names.push_back(field.name);
  throw Error(Code::script, "there is no field {} in {}", shown(name), structure.name()).hint(suggestion(name, names));
}

}  // namespace

const SqlFunction* Calls::find(std::string_view name) const {
  const auto* const found = registry_.sql_functions.find(name);
  return found ? found->get() : nullptr;
}

Calls::AnyFunction Calls::interned(const SqlFunction* family, std::string variant, std::vector<SqlType> types,
                                   const std::vector<ExprPtr>& from, const std::function<AnyFunction()>& make) {
  std::size_t hash = 0;
  for (const ExprPtr& part : from) hash = hash * 31 + static_cast<std::uint32_t>(java_hash(part->value)) + part->size;
  std::vector<Made>& alike = made_[{family, std::move(variant), std::move(types), hash}];
  const auto same = [](const ExprPtr& a, const ExprPtr& b) { return same_expression(*a, *b); };
  const auto found =
      std::ranges::find_if(alike, [&](const Made& made) { return std::ranges::equal(made.from, from, same); });
  return found != alike.end() ? found->function : alike.emplace_back(from, make()).function;
}

Calls::Resolved Calls::resolve(const std::string& name, std::span<const Term> arguments, const Span& span,
                               bool ignores_nulls) try {
  const SqlFunction* const family = find(name);
  if (!family) throw Error(Code::script, "there is no function {}", shown(name));
  const Resolver& resolver = resolver_of(*family, ignores_nulls);
  if (!resolver) throw Error(Code::script, "{} does not take IGNORE NULLS", name);

  std::vector<SqlArgument> described;
  std::vector<ExprPtr> constants;
  std::string variant = ignores_nulls ? "ignoring " : "";
  for (const Term& argument : arguments) {
    const bool is_constant = argument.value->is_constant();
    described.push_back({argument.type(), is_constant ? std::optional(argument.value->value) : std::nullopt,
                         argument.name, argument.is_literal});
    if (is_constant) constants.push_back(argument.value);
    variant += is_constant ? 'c' : 'v';
  }
  const std::optional<Signature> signature = resolver(described);
  if (!signature) throw mismatch(name, *family, arguments);

  Resolved resolved;
  std::vector<SqlType> types = result_types(signature->function);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const SqlType parameter = signature->parameters[std::min(i, signature->parameters.size() - 1)];
    resolved.arguments.push_back(cast(arguments[i].value, parameter, span));
    types.insert(types.end(), {arguments[i].type(), parameter});
  }
  resolved.function = interned(family, std::move(variant), std::move(types), constants, [&] {
    return as_chosen(signature->function, registry_, {name, ignores_nulls, std::move(described)});
  });
  return resolved;
} catch (Error& error) {
  error.at(span);
  throw;
}

ExprPtr Calls::scalar(const std::string& name, const std::vector<Term>& arguments, const Span& span) {
  Resolved resolved = resolve(name, arguments, span);
  return folded(call(std::get<FunctionPtr>(resolved.function), std::move(resolved.arguments), span));
}

AggregatePtr Calls::count_of_rows() { return std::get<AggregatePtr>(resolve("count", {}, {}).function); }

ExprPtr Calls::field(const ExprPtr& value, const std::string& name, const Span& span) {
  const SqlType type = value->type.sql;
  if (type.is(Id::map)) return scalar("[]", {{value}, {constant(Value(name), Id::string)}}, span);
  const SqlType structure = type.is(Id::array) ? type.element() : type;
  if (!structure.is(Id::structure)) {
    throw Error(Code::script, "there is no field {} in {}, which is no STRUCT", shown(name), type.name());
  }
  const std::size_t place = place_of_field(structure, name);
  const AnyFunction function = interned(nullptr, formatted(".{}", place), {type}, {}, [&] {
    return (type.is(Id::array) ? field_of_each : field_of_struct)(place, structure.members()[place]);
  });
  return folded(call(std::get<FunctionPtr>(function), {value}, span));
}

ExprPtr Calls::higher_order(HigherOrder function, std::vector<ExprPtr> arguments, const Lambda& lambda, SqlType result,
                            const Span& span) {
  ClosedLambda closed{.parameters = lambda.parameters.size()};
  Replacements slots;
  const auto add_input = [&](ColumnId column, SqlType type) {
    Column& slot = slots_[{closed.inputs.size(), type}];
    if (!slot.id) slot = new_column("input", Type::of(type));
    closed.inputs.push_back(slot);
    slots[column] = reference(slot);
  };
  for (const Column& parameter : lambda.parameters) add_input(parameter.id, parameter.type.sql);
  closed.body = rewrite(lambda.body, [&](const ExprPtr& part) {
    if (!part->is_column()) return part;
    if (!slots.contains(part->column)) {
      add_input(part->column, part->type.sql);
      arguments.push_back(part);
    }
    return slots[part->column];
  });

  std::vector<SqlType> types;
  types.reserve(arguments.size());
  for (const ExprPtr& argument : arguments) types.push_back(argument->type.sql);
  const AnyFunction made = interned(nullptr, formatted("{} {}", std::to_underlying(function), closed.parameters), types,
                                    {closed.body}, [&] { return running_lambda(function, closed, types, result); });
  return folded(call(std::get<FunctionPtr>(made), std::move(arguments), span));
}

ExprPtr Calls::sharing(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use) {
  if (!must_not_repeat(value)) return use(value);
  const Column parameter = new_column("value", value->type);
  const ExprPtr body = use(reference(parameter));
  return higher_order(HigherOrder::apply, {value}, {{parameter}, body}, body->type.sql, {});
}

}  // namespace galley::sql
