#pragma once

#include "plan/builder.h"
#include "sql/scope.h"

namespace galley::sql {

/// A plan that grows by the steps which the expressions of a scope need.
class Stage {
 public:
  /// What an expression has become by grouping.
  struct Key {
    ExprPtr source;
    Column column;
  };

  Stage(Scope& scope, Rel plan) : scope_(scope) { start_from(std::move(plan)); }

  Scope& scope() const { return scope_; }

  /// The expression over the columns of the plan, to which its subqueries are joined. `clause` is named in errors.
  ExprPtr lower(const ExprPtr& expr, std::string_view clause);

  /// A column that holds a lowered expression. Equal ones get the same column.
  Column column(const ExprPtr& lowered, std::string name);
  /// The same for a value that rows are grouped by.
  Column key(const ExprPtr& lowered, std::string name, const Span& span);

  void filter(const ExprPtr& condition, std::string_view clause);

  const Rel& plan();
  /// Adds a step that passes all columns on.
  void add(Operator op);
  /// Says where a deferred value now is.
  void provide(const Deferred& part, const Column& column) { provided_[part.column.id] = reference(column); }

  /// Goes on with a plan that has only the keys, and what is provided from here on. `rule` says so in errors.
  void regroup(Rel plan, std::vector<Key> keys, std::string rule);

 private:
  struct Step {
    Operator op;
    /// Of a join.
    Rel right;
  };

  void start_from(Rel plan);
  void add_filter(const Conditions& conditions);
  void add_pending();
  void append(Operator op);
  Column join_subquery(const Deferred& part, std::string_view clause);
  ExprPtr compute(const Deferred& part, std::string_view clause);
  bool needs_subquery(const ExprPtr& expr) const;

  Scope& scope_;
  Rel plan_;
  /// Each node lists all its columns, so these become nodes only when asked for. Too many are refused before that.
  std::vector<Step> steps_;
  /// The plan's, with `steps_`.
  std::vector<Column> columns_;
  std::uint32_t depth_ = 0;
  /// All that was projected. The last `pending_` are in no step yet.
  std::vector<op::Definition> definitions_;
  std::size_t pending_ = 0;
  /// Where in `columns_` the next one that is asked for likely is, as `*` asks for them in order.
  std::size_t likely_place_ = 0;
  Replacements provided_;
  ColumnSet joined_subqueries_;
  std::vector<Key> keys_;
  std::string rule_;
};

/// Whether the plan reads any of these columns from outside.
bool is_correlated(const Rel& plan, const std::vector<Column>& columns);

/// The plan, unless it is too deep.
Rel checked(Rel plan, const Span& span);

}  // namespace galley::sql
