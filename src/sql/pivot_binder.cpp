#include <algorithm>

#include "formats/sql_text.h"
#include "sql/binding.h"
#include "sql/output_names.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;
using Id = SqlType::Id;

const Expr& without_alias(const Expr& expr) { return *(expr.form == Form::alias ? expr.args.data() : &expr); }

/// One of the values after IN.
struct PivotValue {
  ExprPtr condition;
  std::string name;
};

PivotValue bind_pivot_value(const Expr& syntax, const std::vector<Term>& columns, Scope& scope) {
  const Expr& bare = without_alias(syntax);
  const std::span<const Expr> parts = columns.size() > 1 && bare.form == Form::row ? bare.args : std::span(&bare, 1);
  if (parts.size() != columns.size()) {
    throw Error(Code::script, "PIVOT has {} columns after FOR, but this value has {}", columns.size(), parts.size())
        .at(syntax.span);
  }
  Conditions matches;
  std::string name;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const ExprPtr value = bind_value(parts[i], scope);
    if (!value->is_constant()) throw Error(Code::script, "a value of PIVOT must be a constant").at(parts[i].span);
    matches.push_back(
        compared(Meaning::same, columns[i], {cast(value, columns[i].type(), parts[i].span)}, parts[i].span));
    name += (i ? ", " : "") + sql_text(value->value, value->type.sql);
  }
  return {all_of(matches), syntax.form == Form::alias ? output_name(syntax)
                           : parts.size() > 1         ? '{' + name + '}'
                                                      : name};
}

/// The attributes that the others do not use up.
std::vector<Attribute> unread(std::vector<Attribute> attributes, const ColumnSet& read) {
  std::erase_if(attributes,
                [&](const Attribute& attribute) { return attribute.is_hidden || read.contains(attribute.column.id); });
  return attributes;
}

}  // namespace

Table bind_pivot(const Pivot& pivot, Context& context, Scope* outer) {
  const Table input = bind_relation(*pivot.input, context, outer);
  Scope scope(context, input.attributes, outer);
  const std::vector<Term> columns = bind_terms(pivot.columns, scope);
  const AggregatePtr count = context.calls.count_of_rows();
  std::vector<Item> cells;
  /// For each cell, how many rows it is made of.
  std::vector<ExprPtr> counts;
  for (const Expr& syntax : pivot.values) {
    const auto [condition, name] = bind_pivot_value(syntax, columns, scope);
    scope.pivot_filter = condition;
    for (const Expr& aggregate : pivot.aggregates) {
      const ExprPtr value = bind_value(without_alias(aggregate), scope);
      if (!scope.has_aggregate(value))
        throw Error(Code::script, "PIVOT needs an aggregate function").at(aggregate.span);
      cells.push_back({value, pivot.aggregates.size() == 1 ? name : name + '_' + output_name(aggregate)});
      counts.push_back(scope.defer({Deferred::Aggregate{count, false, true}, {condition}}, "count", count->result));
    }
    scope.pivot_filter = nullptr;
  }
  // In Spark a cell without rows is NULL, even for a count, unless some result is neither a number nor a BOOLEAN.
  const auto is_simple = [](const Item& cell) {
    return cell.value->type.sql.is_numeric() || cell.value->type.sql.is(Id::boolean);
  };
  for (std::size_t i = std::ranges::all_of(cells, is_simple) ? 0 : cells.size(); i < cells.size(); ++i) {
    const ExprPtr has_rows = compare(Meaning::greater, counts[i], constant(Value(std::int64_t{0}), Id::bigint));
    cells[i].value = choice(has_rows, cells[i].value, null_of(cells[i].value->type.sql));
  }

  ColumnSet read;
  for (const Deferred& part : scope.deferred) {
    for (const ExprPtr& operand : part.operands) add_columns_of(*operand, read);
  }
  Table table{.attributes = unread(input.attributes, read)};
  for (const Attribute& attribute : table.attributes) scope.keys.push_back(reference(attribute.column));
  Stage stage(scope, input.plan);
  add_aggregation(stage, {}, {});
  for (Attribute& key : table.attributes)
    key.column = stage.column(stage.lower(reference(key.column), "PIVOT"), key.name);
  for (const Item& cell : cells) {
    table.attributes.push_back({"", cell.name, stage.column(stage.lower(cell.value, "PIVOT"), cell.name)});
  }
  table.plan = stage.plan();
  return table;
}

Table bind_unpivot(const Unpivot& unpivot, Context& context, Scope* outer) {
  const Table input = bind_relation(*unpivot.input, context, outer);
  Scope scope(context, input.attributes, outer);
  const std::size_t width = unpivot.value_columns.size();
  op::Expand expand{{{new_column(unpivot.name_column.text, Type::of(Id::string, false))}}, unpivot.sets.size()};
  std::vector<std::vector<ExprPtr>> values(width);
  ColumnSet read;
  for (const Unpivot::Set& set : unpivot.sets) {
    if (set.columns.size() != width) {
      throw Error(Code::script, "UNPIVOT makes {} value columns, but this set has {}", width, set.columns.size())
          .at(set.columns[0].span);
    }
    std::string name;
    for (std::size_t i = 0; i < width; ++i) {
      values[i].push_back(bind_value(set.columns[i], scope));
      add_columns_of(*values[i].back(), read);
      name += (i ? "_" : "") + output_name(set.columns[i]);
    }
    expand.outputs[0].values.push_back(constant(Value(set.alias ? set.alias.text : name), Id::string));
  }

  Stage stage(scope, input.plan);
  Conditions present;
  for (std::size_t i = 0; i < width; ++i) {
    const Name& name = unpivot.value_columns[i];
    unify(values[i], "the columns of UNPIVOT", name.span);
    for (ExprPtr& value : values[i]) value = reference(stage.column(stage.lower(value, "UNPIVOT"), name.text));
    expand.outputs.push_back({new_column(name.text, Type::of(values[i][0]->type.sql)), values[i]});
    present.push_back(negation(is_null(reference(expand.outputs.back().column))));
  }
  Table table{.attributes = unread(input.attributes, read)};
  for (const op::Expand::Output& output : expand.outputs)
    table.attributes.push_back({"", output.column.name, output.column});
  stage.add(std::move(expand));
  table.plan = unpivot.include_nulls ? stage.plan() : filter(stage.plan(), {any_of(present)});
  return table;
}

}  // namespace galley::sql
