#include <algorithm>

#include "sql/binding.h"
#include "sql/output_names.h"

namespace galley::sql {
namespace {

using Row = std::vector<ExprPtr>;

/// Rows with their values, in the order of the result's columns.
struct Input {
  Rel plan;
  std::vector<Column> columns;
};

Input united(const std::vector<Input>& inputs) {
  op::Union step;
  std::vector<Column> columns;
  for (std::size_t place = 0; place < inputs[0].columns.size(); ++place) {
    op::Union::Output output{new_column(inputs[0].columns[place].name, inputs[0].columns[place].type)};
    for (const Input& input : inputs) {
      output.column.type.nullable |= input.columns[place].type.nullable;
      output.sources.push_back(input.columns[place].id);
    }
    columns.push_back(output.column);
    step.outputs.push_back(std::move(output));
  }
  std::vector<Rel> plans;
  plans.reserve(inputs.size());
  for (const Input& input : inputs) plans.push_back(input.plan);
  return {make_node(std::move(step), std::move(plans), columns), columns};
}

/// A column for each of `values`, and none twice.
Input projected(const Rel& plan, const Row& values, std::span<const std::string> names) {
  op::Project project;
  Input input;
  ColumnSet unused = ids_of(plan->columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (unused.erase(values[i]->column) > 0) {
      input.columns.push_back(column_at(*plan, values[i]->column));
    } else {
      input.columns.push_back(new_column(names[i], values[i]->type));
      project.definitions.push_back({input.columns.back(), values[i]});
    }
  }
  input.plan = project.definitions.empty() ? select(plan, input.columns) : make_node(project, {plan}, input.columns);
  return input;
}

/// Casts the rows' values to the common type of each place.
void unify_columns(std::vector<Row>& rows, std::string_view operation, const Span& span) {
  for (std::size_t place = 0; place < rows[0].size(); ++place) {
    Row column;
    for (const Row& row : rows) column.push_back(row[place]);
    unify(column, formatted("the values in column {} of {}", place + 1, operation), span);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i][place] = column[i];
  }
}

Input distinct(const Input& input) {
  return {aggregate({.keys = ids_in_order(input.columns)}, input.plan), input.columns};
}

/// The left rows that are among the right ones, or that are not.
Input matched(const Input& left, const Input& right, op::Join::Kind kind) {
  op::Join step{.kind = kind};
  for (std::size_t i = 0; i < left.columns.size(); ++i) {
    step.keys.push_back({left.columns[i].id, right.columns[i].id, op::Join::Key::Nulls::match});
  }
  return {join(std::move(step), left.plan, right.plan), left.columns};
}

/// INTERSECT ALL and EXCEPT ALL count each row on both sides, and repeat it as often as follows from that.
Input counted(Input left, Input right, bool intersects, Calls& calls) {
  for (Input* side : {&left, &right}) {
    side->columns.push_back(column_for(side->plan, sql_boolean(side == &left), "is_left"));
    side->columns.push_back(column_for(side->plan, sql_boolean(side == &right), "is_right"));
  }
  Input all = united({left, right});
  const std::span<const Column> sides = std::span(all.columns).last(2);
  const std::span<const Column> values = std::span(all.columns).first(all.columns.size() - 2);
  const AggregatePtr count = calls.count_of_rows();
  op::Aggregate step{.keys = ids_in_order(values)};
  for (const Column& side : sides) step.calls.push_back({new_column("count", count->result), count, {}, side.id});
  const ExprPtr on_left = reference(step.calls[0].column);
  const ExprPtr on_right = reference(step.calls[1].column);
  ExprPtr copies = choice(compare(Meaning::less, on_left, on_right), on_left, on_right);
  if (!intersects) copies = calls.scalar("-", {{on_left}, {copies}}, {});
  Rel plan = aggregate(std::move(step), all.plan);
  const Column times = column_for(plan, copies, "times");
  return {extend(plan, op::Repeat{times.id}), {std::from_range, values}};
}

Table named(const Input& input, std::span<const std::string> names) {
  Table table{input.plan};
  for (std::size_t i = 0; i < names.size(); ++i) table.attributes.push_back({"", names[i], input.columns[i]});
  return table;
}

Input constant_rows(const std::vector<Row>& rows, std::span<const std::string> names) {
  op::Values step{.rows = {.rows = rows.size()}};
  for (std::size_t place = 0; place < names.size(); ++place) {
    std::vector<Value> cells;
    cells.reserve(rows.size());
    for (const Row& row : rows) cells.push_back(row[place]->value);
    const Type type = Type::of(rows[0][place]->type.sql, std::ranges::any_of(cells, &Value::is_null));
    step.columns.push_back(new_column(names[place], type));
    step.rows.columns.push_back(vector_of(type.kind, cells));
  }
  const std::vector<Column> columns = step.columns;
  return {make_node(std::move(step), {}, columns), columns};
}

}  // namespace

Table bind_values(const Values& values, Context& context, Scope* outer) {
  Scope scope(context, {}, outer);
  std::vector<Row> rows;
  std::vector<std::string> names;
  for (const Expr& cell : values.rows[0]) {
    names.push_back(cell.form == Expr::Form::alias ? output_name(cell) : formatted("col{}", names.size() + 1));
  }
  for (const std::vector<Expr>& cells : values.rows) {
    if (cells.size() != names.size()) {
      throw Error(Code::script, "this row of VALUES has {} columns, but the first has {}", cells.size(), names.size())
          .at(cells[0].span);
    }
    Row& row = rows.emplace_back();
    for (const Expr& cell : cells) row.push_back(bind_term(cell, scope).value);
  }
  const Span& span = values.rows[0][0].span;
  try {
    unify_columns(rows, "VALUES", span);
  } catch (Error& error) {
    error.at(span);
    throw;
  }

  const auto is_constant = [](const Row& row) { return std::ranges::all_of(row, &galley::Expr::is_constant); };
  if (std::ranges::all_of(rows, is_constant)) return named(constant_rows(rows, names), names);
  std::vector<Input> inputs;
  for (Row& row : rows) {
    Stage stage(scope, single_row());
    for (ExprPtr& value : row) value = stage.lower(value, "VALUES");
    inputs.push_back(projected(stage.plan(), row, names));
  }
  return named(inputs.size() == 1 ? inputs[0] : united(inputs), names);
}

Table bind_set_operation(const SetOperation& operation, const Span& span, Context& context, Scope* outer) try {
  using Form = SetOperation::Form;
  const std::string_view title = std::array{"UNION", "INTERSECT", "EXCEPT"}[std::to_underlying(operation.form)];
  std::vector<Rel> plans;
  std::vector<Row> rows;
  std::vector<std::string> names;
  for (const Query& query : operation.inputs) {
    const Table table = bind_query(query, context, outer);
    if (plans.empty()) {
      for (const Attribute& attribute : table.attributes) names.push_back(attribute.name);
    } else if (table.attributes.size() != names.size()) {
      throw Error(Code::script, "this input of {} has {} columns, but the first has {}", title, table.attributes.size(),
                  names.size())
          .at(query.span);
    }
    plans.push_back(table.plan);
    Row& row = rows.emplace_back();
    for (const Attribute& attribute : table.attributes) row.push_back(reference(attribute.column));
  }
  unify_columns(rows, title, span);

  const bool only_appends = operation.form == Form::unite && operation.all;
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (ExprPtr& value : only_appends ? std::span<ExprPtr>() : rows[i]) {
      check_comparable(value->type.sql, formatted("match the rows of {} by", title), span);
      value = as_key(value);
    }
    inputs.push_back(projected(plans[i], rows[i], names));
  }
  if (operation.form == Form::unite) return named(only_appends ? united(inputs) : distinct(united(inputs)), names);

  const bool intersects = operation.form == Form::intersect;
  Input result = operation.all ? inputs[0] : distinct(inputs[0]);
  for (const Input& next : std::span(inputs).subspan(1)) {
    result = operation.all ? counted(result, next, intersects, context.calls)
                           : matched(result, next, intersects ? op::Join::Kind::left_semi : op::Join::Kind::left_anti);
    result.plan = checked(result.plan, span);
  }
  return named(result, names);
} catch (Error& error) {
  error.at(span);
  throw;
}

}  // namespace galley::sql
