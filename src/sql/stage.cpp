#include "sql/stage.h"

#include <algorithm>

namespace galley::sql {
namespace {

Rel with_outer_columns(const Rel& plan, const Replacements& replacements) {
  if (plan->as<op::Named>()) return plan;
  std::vector<Rel> inputs;
  for (const Rel& input : plan->inputs) inputs.push_back(with_outer_columns(input, replacements));
  const auto replace = [&](const ExprPtr& expr) { return substituted(expr, replacements); };
  return make_node(with_expressions(plan->op, replace), std::move(inputs), plan->columns);
}

void check_plan_depth(std::uint32_t depth, const Span& span) {
  if (depth > max_plan_depth) {
    throw Error(Code::limit, "the query's plan is more than {} steps deep", max_plan_depth).at(span);
  }
}

}  // namespace

bool is_correlated(const Rel& plan, const std::vector<Column>& columns) {
  const ColumnSet outer = outer_columns(*plan);
  return std::ranges::any_of(columns, [&](const Column& column) { return outer.contains(column.id); });
}

Rel checked(Rel plan, const Span& span) {
  check_plan_depth(plan->depth, span);
  return plan;
}

ExprPtr Stage::lower(const ExprPtr& expr, std::string_view clause) {
  if (expr->is_column()) {
    if (const auto found = provided_.find(expr->column); found != provided_.end()) return found->second;
    if (const Deferred* part = scope_.deferred_as(expr->column)) {
      ExprPtr value = compute(*part, clause);
      return provided_[expr->column] = std::move(value);
    }
    if (const Column* column = rule_.empty() ? nullptr : scope_.own_column(expr->column)) {
      throw Error(Code::script, "the column {} {}", shown(column->name), rule_).at(expr->span);
    }
    return expr;
  }
  for (const auto& [source, column] : keys_) {
    // A constant is a key only where GROUP BY has named that very one.
    if (expr->is_constant() ? expr == source : same_expression(*expr, *source)) return reference(column);
  }
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(lower(argument, clause));
  return arguments == expr->arguments ? expr : with_arguments(*expr, std::move(arguments));
}

ExprPtr Stage::compute(const Deferred& part, std::string_view clause) {
  const auto refuse = [&](std::string_view what) -> Column {
    throw Error(Code::script, "{} is not allowed in {}", what, clause).at(part.span);
  };
  return reference(std::visit(
      Overloaded{
          [&](const Deferred::Shared&) { return column(lower(part.operands[0], clause), part.column.name); },
          [&](const Deferred::Subquery&) { return join_subquery(part, clause); },
          [&](const Deferred::Aggregate&) { return refuse("an aggregate function"); },
          [&](const Deferred::Window&) { return refuse("a window function"); },
          [&](const Deferred::Generated&) { return refuse("a table function"); },
          [&](const Deferred::Grouping&) -> Column {
            throw Error(Code::script, "{} works only on the results of ROLLUP, CUBE or GROUPING SETS", part.column.name)
                .at(part.span);
          },
      },
      part.what));
}

Column Stage::join_subquery(const Deferred& part, std::string_view clause) {
  using Form = Deferred::Subquery::Form;
  const auto& [inner, form] = std::get<Deferred::Subquery>(part.what);
  if (!joined_subqueries_.insert(part.column.id).second) {
    throw Error(Code::script, "using one subquery both before and after grouping is not supported").at(part.span);
  }
  Replacements replacements;
  for (const ExprPtr& read : std::span(part.operands).first(part.operands.size() - (form == Form::in))) {
    try {
      const ExprPtr value = lower(read, clause);
      if (value->column != read->column) replacements[read->column] = value;
    } catch (Error& error) {
      error.at(part.span);
      throw;
    }
  }
  op::Join step{.kind = form == Form::scalar ? op::Join::Kind::left_single : op::Join::Kind::mark, .span = part.span};
  if (form == Form::in) step.condition = lower(part.operands.back(), clause);
  if (form != Form::scalar) {
    step.mark =
        new_column(part.column.name, Type::of(SqlType::Id::boolean, step.condition && step.condition->type.nullable));
  }
  Rel right = replacements.empty() ? inner : with_outer_columns(inner, replacements);
  add_pending();
  step.is_lateral = is_correlated(right, columns_);
  depth_ = std::max(depth_, right->depth) + 1;
  check_plan_depth(depth_, part.span);
  // A scalar subquery has one column, which is NULL if it has no row.
  Column result = step.mark ? *step.mark : right->columns.back();
  result.type.nullable |= form == Form::scalar;
  columns_.push_back(result);
  steps_.push_back({std::move(step), std::move(right)});
  return result;
}

Column Stage::column(const ExprPtr& lowered, std::string name) {
  if (lowered->is_column()) {
    for (std::size_t tried = 0; tried < columns_.size(); ++tried, ++likely_place_) {
      if (likely_place_ >= columns_.size()) likely_place_ = 0;
      if (columns_[likely_place_].id == lowered->column) return columns_[likely_place_];
    }
  }
  for (const auto& [column, expr] : definitions_) {
    if (column.id == lowered->column || same_expression(*expr, *lowered)) return column;
  }
  ++pending_;
  return definitions_.emplace_back(new_column(std::move(name), lowered->type), lowered).column;
}

Column Stage::key(const ExprPtr& lowered, std::string name, const Span& span) {
  check_comparable(lowered->type.sql, "group or match rows by", span);
  return column(as_key(lowered), std::move(name));
}

bool Stage::needs_subquery(const ExprPtr& expr) const {
  if (expr->is_column()) return scope_.deferred_as(expr->column) && !provided_.contains(expr->column);
  return std::ranges::any_of(expr->arguments, [&](const ExprPtr& part) { return needs_subquery(part); });
}

void Stage::filter(const ExprPtr& condition, std::string_view clause) {
  // A key may itself be a conjunction.
  const auto is_key = [&](const Key& key) { return key.source->means(Meaning::conjunction); };
  Conditions conjuncts = std::ranges::any_of(keys_, is_key) ? Conditions{condition} : conjuncts_of(condition);
  // A subquery sees only the rows that pass what stands before it, and whatever else is safe to ask first.
  const auto first = std::ranges::find_if(conjuncts, [&](const ExprPtr& part) { return needs_subquery(part); });
  std::stable_partition(first, conjuncts.end(), [&](const ExprPtr& part) {
    return !part->may_fail && !part->is_random && !needs_subquery(part);
  });
  Conditions waiting;
  for (const ExprPtr& conjunct : conjuncts) {
    if (needs_subquery(conjunct)) add_filter(std::exchange(waiting, {}));
    waiting.push_back(lower(conjunct, clause));
  }
  add_filter(waiting);
}

const Rel& Stage::plan() {
  add_pending();
  for (auto& [step, right] : std::exchange(steps_, {})) {
    plan_ = right ? join(std::get<op::Join>(std::move(step)), plan_, right) : extend(plan_, std::move(step));
  }
  return plan_;
}

void Stage::add(Operator op) {
  add_pending();
  append(std::move(op));
}

void Stage::add_filter(const Conditions& conditions) {
  add_pending();
  if (!conditions.empty()) append(op::Filter{all_of(conditions)});
}

void Stage::add_pending() {
  if (pending_ > 0) append(op::Project{{std::from_range, std::span(definitions_).last(std::exchange(pending_, 0))}});
}

void Stage::append(Operator op) {
  columns_.append_range(defined_columns(op));
  ++depth_;
  steps_.push_back({std::move(op)});
}

void Stage::start_from(Rel plan) {
  plan_ = std::move(plan);
  steps_.clear();
  columns_ = plan_->columns;
  depth_ = plan_->depth;
}

void Stage::regroup(Rel plan, std::vector<Key> keys, std::string rule) {
  start_from(std::move(plan));
  definitions_.clear();
  pending_ = 0;
  provided_.clear();
  keys_ = std::move(keys);
  rule_ = std::move(rule);
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const Deferred* const part = scope_.deferred_as(keys_[i].source->column);
    if (part && std::holds_alternative<Deferred::Shared>(part->what))
      keys_.push_back({part->operands[0], keys_[i].column});
    if (keys_[i].source->is_column()) provided_.emplace(keys_[i].source->column, reference(keys_[i].column));
  }
}

}  // namespace galley::sql
