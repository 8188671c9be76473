#include "plan/builder.h"

#include <algorithm>

#include "functions/sql_logic.h"

namespace galley {
namespace {

/// A balanced tree, so that thousands of conditions are not thousands deep.
ExprPtr connected(const FunctionPtr& connective, std::span<const ExprPtr> conditions) {
  if (conditions.size() == 1) return conditions.front();
  const std::size_t half = (conditions.size() + 1) / 2;
  return call(connective,
              {connected(connective, conditions.first(half)), connected(connective, conditions.subspan(half))});
}

void add_parts(const ExprPtr& condition, Meaning connective, Conditions& parts) {
  if (!condition->means(connective)) return parts.push_back(condition);
  for (const ExprPtr& part : condition->arguments) add_parts(part, connective, parts);
}

}  // namespace

ExprPtr sql_boolean(bool value) { return constant(Value(value), SqlType::Id::boolean); }

ExprPtr compare(Meaning meaning, ExprPtr a, ExprPtr b) {
  const FunctionPtr& function = kernels::sql_compare(meaning, a->type.kind);
  return call(function, {std::move(a), std::move(b)});
}

ExprPtr negation(ExprPtr condition) { return call(kernels::sql_not(), {std::move(condition)}); }

ExprPtr is_null(ExprPtr value) {
  const FunctionPtr& function = kernels::sql_is_null(value->type.kind);
  return call(function, {std::move(value)});
}

ExprPtr all_of(const Conditions& conditions) {
  return conditions.empty() ? sql_boolean(true) : connected(kernels::sql_and(), conditions);
}

ExprPtr any_of(const Conditions& conditions) {
  return conditions.empty() ? sql_boolean(false) : connected(kernels::sql_or(), conditions);
}

ExprPtr as_key(ExprPtr value) {
  const SqlType type = value->type.sql;
  return type && kernels::needs_normalizing(type) ? call(kernels::sql_normalize(type), {std::move(value)}) : value;
}

Conditions conjuncts_of(const ExprPtr& condition) {
  Conditions parts;
  if (condition) add_parts(condition, Meaning::conjunction, parts);
  std::erase_if(parts, [](const ExprPtr& part) { return part->is_constant() && part->value.as_bool(); });
  return parts;
}

Conditions disjuncts_of(const ExprPtr& condition) {
  Conditions parts;
  if (condition) add_parts(condition, Meaning::disjunction, parts);
  return parts;
}

ExprPtr substituted(const ExprPtr& expr, const Replacements& replacements) {
  return rewrite(expr, [&](const ExprPtr& part) {
    const auto found = part->is_column() ? replacements.find(part->column) : replacements.end();
    return found == replacements.end() ? part : found->second;
  });
}

bool reads_only(const Expr& expr, const ColumnSet& columns) {
  if (expr.is_column()) return columns.contains(expr.column);
  return std::ranges::all_of(expr.arguments, [&](const ExprPtr& part) { return reads_only(*part, columns); });
}

bool reads_any(const Expr& expr, const ColumnSet& columns) {
  if (expr.is_column()) return columns.contains(expr.column);
  return std::ranges::any_of(expr.arguments, [&](const ExprPtr& part) { return reads_any(*part, columns); });
}

bool same_expression(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  if (a.form != b.form || a.size != b.size) return false;
  if (a.is_column()) return a.column == b.column;
  if (a.is_constant()) return a.type.kind == b.type.kind && a.type.sql == b.type.sql && same_value(a.value, b.value);
  const auto same_constant = [](const Value& x, const Value& y) { return same_value(x, y); };
  const bool same_list = a.means(Meaning::in_list) && b.means(Meaning::in_list) &&
                         std::ranges::equal(a.function->constants, b.function->constants, same_constant);
  return (a.function == b.function || same_list) && a.salt == b.salt &&
         std::ranges::equal(a.arguments, b.arguments,
                            [](const ExprPtr& x, const ExprPtr& y) { return same_expression(*x, *y); });
}

Rel scan_of(std::shared_ptr<const Source> source, std::string description) {
  const SourceMetadata& metadata = source->metadata();
  const Type integer{Kind::int32, false};
  op::Scan scan{.source = std::move(source),
                .description = std::move(description),
                .partition = new_column("partition", integer),
                .source_hash = new_column("source", integer)};
  std::vector<Column> columns;
  for (const Field& field : metadata.fields) {
    columns.push_back(new_column(field.name, field.type));
    scan.fields.push_back({columns.back(), scan.fields.size()});
  }
  op::Sorted sorted;
  for (const auto& [field, descending, nulls_first] : metadata.order) {
    sorted.order.push_back({columns[field].id, descending, nulls_first});
  }
  Rel plan = make_node(std::move(scan), {}, std::move(columns));
  return sorted.order.empty() ? plan : extend(std::move(plan), std::move(sorted));
}

Rel single_row() { return make_node(op::Values{.rows = {.rows = 1}}, {}, {}); }

Rel no_rows(const std::vector<Column>& columns) {
  op::Values values{.columns = columns};
  for (const Column& column : columns) values.rows.columns.push_back(Vector::repeating(column.type.kind, {}, 0));
  return make_node(std::move(values), {}, columns);
}

Rel filter(Rel input, const Conditions& conditions) {
  return conditions.empty() ? input : extend(std::move(input), op::Filter{all_of(conditions)});
}

Column column_for(Rel& plan, const ExprPtr& value, std::string name) {
  const auto found = std::ranges::find(plan->columns, value->column, &Column::id);
  if (value->is_column() && found != plan->columns.end()) return *found;
  Column column = new_column(std::move(name), value->type);
  plan = extend(plan, op::Project{{{column, value}}});
  return column;
}

Rel join(op::Join join, Rel left, Rel right) {
  std::vector<Column> columns;
  const auto add = [&](const Node& side, bool may_be_absent) {
    for (Column column : side.columns) {
      column.type.nullable |= may_be_absent;
      columns.push_back(std::move(column));
    }
  };
  add(*left, join.keeps_unmatched_right());
  if (join.gives_right()) add(*right, join.keeps_unmatched_left());
  if (join.mark) columns.push_back(*join.mark);
  if (join.nearest) columns.push_back(join.nearest->rank);
  return make_node(std::move(join), {std::move(left), std::move(right)}, std::move(columns));
}

Rel aggregate(op::Aggregate aggregate, Rel input) {
  std::vector<Column> columns;
  columns.reserve(aggregate.keys.size() + aggregate.calls.size());
  for (const ColumnId key : aggregate.keys) columns.push_back(column_at(*input, key));
  for (const op::Aggregate::Call& call : aggregate.calls) columns.push_back(call.column);
  return make_node(std::move(aggregate), {std::move(input)}, std::move(columns));
}

Value result_for_no_rows(const AggregateFunction& function) {
  const std::unique_ptr<Accumulator> accumulator = function.make_accumulator();
  accumulator->merge({}, 1, Vector::repeating(function.state, {}, 0));
  const Vector results = accumulator->finish();
  const Value borrowed = results.borrow(0);
  return borrowed.is_string() ? Value(borrowed.as_string()) : borrowed;
}

}  // namespace galley
