#include <algorithm>

#include "base/unicode.h"
#include "sql/binding.h"

namespace galley::sql {
namespace {

using JoinKind = op::Join::Kind;
using Attributes = std::vector<Attribute>;

JoinKind kind_of_join(Join::Form form) {
  constexpr std::array kinds{JoinKind::inner, JoinKind::inner,     JoinKind::left,     JoinKind::right,
                             JoinKind::full,  JoinKind::left_semi, JoinKind::left_anti};
  return kinds[std::to_underlying(form)];
}

Attributes both(Attributes left, const Attributes& right) {
  left.append_range(right);
  return left;
}

/// With the types that the columns have in `plan`, where an outer join may have added NULLs.
Table over(Rel plan, Attributes attributes) {
  std::unordered_map<ColumnId, Type> types;
  for (const Column& column : plan->columns) types[column.id] = column.type;
  for (Attribute& attribute : attributes) attribute.column.type = types.at(attribute.column.id);
  return {std::move(plan), std::move(attributes)};
}

Rel joined(JoinKind kind, Rel left, Rel right, ExprPtr condition, bool may_be_lateral, const Span& span) {
  const bool is_lateral = may_be_lateral && is_correlated(right, left->columns);
  if (is_lateral && (kind == JoinKind::right || kind == JoinKind::full)) {
    throw Error(Code::script, "the right side of a RIGHT or FULL JOIN cannot read the left one").at(span);
  }
  return join({.kind = kind, .condition = std::move(condition), .is_lateral = is_lateral}, std::move(left),
              std::move(right));
}

/// The subqueries of an ON are joined to the side that they read. If they read both, they run for each pair.
Rel joined_on(JoinKind kind, const Table& left, const Table& right, const ExprPtr& condition, Scope& scope,
              bool may_be_lateral, const Span& span) {
  if (scope.deferred.empty()) return joined(kind, left.plan, right.plan, condition, may_be_lateral, span);
  if (kind == JoinKind::inner) {
    Stage pairs(scope, joined(kind, left.plan, right.plan, nullptr, may_be_lateral, span));
    pairs.filter(condition, "ON");
    return pairs.plan();
  }
  ColumnSet read;
  for (const Deferred& part : scope.deferred) {
    for (const ExprPtr& operand : part.operands) add_columns_of(*operand, read);
  }
  const auto is_read = [&](const Attribute& attribute) { return read.contains(attribute.column.id); };
  const bool reads_left = std::ranges::any_of(left.attributes, is_read);
  const bool reads_right = std::ranges::any_of(right.attributes, is_read);
  Stage left_side(scope, left.plan);
  Stage right_side(scope, right.plan);
  if (!reads_left || !reads_right) {
    ExprPtr lowered = (reads_right ? right_side : left_side).lower(condition, "ON");
    return joined(kind, left_side.plan(), right_side.plan(), std::move(lowered), may_be_lateral, span);
  }
  if (kind == JoinKind::full || (kind == JoinKind::right && is_correlated(right.plan, left.plan->columns))) {
    throw Error(Code::script, "a subquery that reads both sides of this outer join is not supported").at(span);
  }
  Stage& kept = kind == JoinKind::right ? right_side : left_side;
  Stage& partners = kind == JoinKind::right ? left_side : right_side;
  partners.filter(condition, "ON");
  return joined(kind == JoinKind::right ? JoinKind::left : kind, kept.plan(), partners.plan(), nullptr, true, span);
}

std::vector<Name> common_names(const Table& left, const Table& right, const Span& span) {
  std::vector<Name> names;
  for (const Attribute& attribute : left.attributes) {
    const auto matches = [&](const Attribute& other) {
      return !other.is_hidden && equal_ignoring_case(other.name, attribute.name);
    };
    if (!attribute.is_hidden && std::ranges::any_of(right.attributes, matches)) names.push_back({attribute.name, span});
  }
  return names;
}

/// Takes the column of this name out of `attributes`.
Attribute take_attribute(Attributes& attributes, const Name& name, std::string_view side) {
  const auto matches = [&](const Attribute& attribute) {
    return !attribute.is_hidden && equal_ignoring_case(attribute.name, name.text);
  };
  if (const auto count = std::ranges::count_if(attributes, matches); count != 1) {
    throw Error(Code::script, "the {} side of the join has {} column {}", side, count ? "more than one" : "no",
                shown(name.text))
        .at(name.span);
  }
  const auto found = std::ranges::find_if(attributes, matches);
  Attribute attribute = std::move(*found);
  attributes.erase(found);
  return attribute;
}

/// The columns that both sides have come first, and once.
Table joined_using(JoinKind kind, Table left, Table right, std::span<const Name> names, bool may_be_lateral,
                   const Span& span) {
  Attributes left_keys, right_keys;
  Conditions equalities;
  for (const Name& name : names) {
    left_keys.push_back(take_attribute(left.attributes, name, "left"));
    right_keys.push_back(take_attribute(right.attributes, name, "right"));
    equalities.push_back(compared(Meaning::equal, {reference(left_keys.back().column)},
                                  {reference(right_keys.back().column)}, name.span));
  }
  Rel plan = joined(kind, left.plan, right.plan, names.empty() ? nullptr : all_of(equalities), may_be_lateral, span);
  if (kind == JoinKind::left_semi || kind == JoinKind::left_anti) return over(plan, both(left_keys, left.attributes));

  Attributes hidden = kind == JoinKind::right ? left_keys : right_keys;
  Attributes merged = kind == JoinKind::right ? right_keys : left_keys;
  if (kind == JoinKind::full) {
    hidden = over(plan, both(left_keys, right_keys)).attributes;
    for (std::size_t i = 0; i < merged.size(); ++i) {
      std::array sides{reference(hidden[i].column), reference(hidden[merged.size() + i].column)};
      unify(sides, "the columns of USING", span);
      merged[i] = {"", merged[i].name, column_for(plan, first_not_null(sides), merged[i].name)};
    }
  }
  for (Attribute& attribute : hidden) attribute.is_hidden = true;
  return over(plan, both(both(both(hidden, merged), left.attributes), right.attributes));
}

/// `input`, with the columns of a table function after its own.
Table generated(Table input, const Expr& call, bool is_outer, const Name& alias, std::span<const Name> columns,
                Context& context, Scope* outer) {
  Scope scope(context, input.attributes, outer);
  Generator generator = bind_generator(call, scope, is_outer);
  Table made;
  for (const Column& column : generator.step.outputs) made.attributes.push_back({"", column.name, column});
  rename(made, alias.text, columns, call.span);
  Stage stage(scope, input.plan);
  generate(stage, std::move(generator));
  return {stage.plan(), both(std::move(input.attributes), made.attributes)};
}

bool is_identifier(const TableCall& table_call) { return equal_ignoring_case(table_call.call.text, "identifier"); }

/// `IDENTIFIER(text)`, by which a procedure or a loop reads the table that a variable names.
Table bind_identifier(const Expr& call, Context& context) {
  Scope scope(context, {}, nullptr);
  const ExprPtr name = call.args.size() == 1 && !call.clauses ? bind_value(call.args[0], scope) : nullptr;
  if (!name || !name->is_constant() || !name->type.sql.is(SqlType::Id::string) || name->value.is_null()) {
    throw Error(Code::script, "IDENTIFIER takes one constant text, the name of a table");
  }
  return bind_table_name({{Name{std::string(name->value.as_string()), call.span}}}, context);
}

Table bind_join(const Join& syntax, const Span& span, Context& context, Scope* outer) {
  const JoinKind kind = kind_of_join(syntax.form);
  Table left = bind_relation(*syntax.left, context, outer);
  const Relation& second = *syntax.right;
  const auto* table_call = std::get_if<TableCall>(&second.form);
  if (table_call && is_identifier(*table_call)) table_call = nullptr;
  const auto* const derived = std::get_if<Derived>(&second.form);
  const bool has_names = syntax.natural || !syntax.using_columns.empty();
  if (table_call && kind == JoinKind::inner && !syntax.on && !has_names) {
    return generated(std::move(left), table_call->call, false, second.alias, second.column_aliases, context, outer);
  }

  const bool may_be_lateral = table_call || (derived && derived->lateral);
  Scope beside(context, may_be_lateral ? left.attributes : Attributes(), outer);
  Table right = bind_relation(second, context, may_be_lateral ? &beside : outer);
  if (!beside.deferred.empty()) {
    throw Error(Code::script, "an aggregate function of only the left side's columns is not allowed in LATERAL")
        .at(beside.deferred.front().span);
  }
  if (has_names) {
    const std::vector<Name> names = syntax.natural ? common_names(left, right, span) : syntax.using_columns;
    return joined_using(kind, std::move(left), std::move(right), names, may_be_lateral, span);
  }
  Scope scope(context, both(left.attributes, right.attributes), outer);
  const ExprPtr condition = syntax.on ? bind_condition(*syntax.on, scope, "ON") : nullptr;
  Rel plan = joined_on(kind, left, right, condition, scope, may_be_lateral, span);
  return over(std::move(plan), op::Join{kind}.gives_right() ? scope.attributes : left.attributes);
}

}  // namespace

Table table_of(Rel plan) {
  Table table{std::move(plan)};
  for (const Column& column : table.plan->columns) table.attributes.push_back({"", column.name, column});
  return table;
}

void rename(Table& table, const std::string& name, std::span<const Name> columns, const Span& span) {
  std::erase_if(table.attributes, [](const Attribute& attribute) { return attribute.is_hidden; });
  if (!columns.empty() && columns.size() != table.attributes.size()) {
    throw Error(Code::script, "{} names are given for {} columns", columns.size(), table.attributes.size()).at(span);
  }
  for (std::size_t i = 0; i < table.attributes.size(); ++i) {
    table.attributes[i].table = name;
    if (!columns.empty()) table.attributes[i].name = columns[i].text;
  }
}

Table bind_relation(const Relation& relation, Context& context, Scope* outer) try {
  const Descent descent(context, relation.span);
  std::vector<SoughtValue> around = std::exchange(context.sought, sought_in(relation, context.sought));
  Table table = std::visit(
      Overloaded{
          [&](const TableName& name) { return bind_table_name(name, context); },
          [&](const Files& files) {
            return table_of(context.environment->table_at(files.path, files.format, comparisons_of(context.sought)));
          },
          [&](const Derived& derived) { return bind_query(*derived.query, context, outer); },
          [&](const TableCall& table_call) {
            if (is_identifier(table_call)) return bind_identifier(table_call.call, context);
            return generated({single_row()}, table_call.call, false, {}, {}, context, outer);
          },
          [&](const Join& syntax) { return bind_join(syntax, relation.span, context, outer); },
          [&](const LateralView& view) {
            return generated(bind_relation(*view.input, context, outer), view.call, view.outer, view.table,
                             view.columns, context, outer);
          },
          [&](const Pivot& pivot) { return bind_pivot(pivot, context, outer); },
          [&](const Unpivot& unpivot) { return bind_unpivot(unpivot, context, outer); },
      },
      relation.form);
  context.sought = std::move(around);
  if (relation.alias || !relation.column_aliases.empty()) {
    rename(table, relation.alias.text, relation.column_aliases, relation.alias.span);
  }
  table.plan = checked(table.plan, relation.span);
  return table;
} catch (Error& error) {
  error.at(relation.span);
  throw;
}

}  // namespace galley::sql
