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

  Stage(Scope& scope, Rel plan) : scope_(scope), plan_(std::move(plan)) {}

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
  Column join_subquery(const Deferred& part, std::string_view clause);
  ExprPtr compute(const Deferred& part, std::string_view clause);
  bool needs_subquery(const ExprPtr& expr) const;

  Scope& scope_;
  Rel plan_;
  /// All that was projected. The last `pending_` are not in the plan yet.
  std::vector<op::Definition> definitions_;
  std::size_t pending_ = 0;
  /// Where in the plan's columns the next one that is asked for likely is, as `*` asks for them in order.
  std::size_t likely_place_ = 0;
  Replacements provided_;
  ColumnSet joined_subqueries_;
  std::vector<Key> keys_;
  std::string rule_;
};

/// Whether `right` reads columns of `left`.
bool is_correlated(const Rel& right, const Rel& left);

/// The plan, unless it is too deep.
Rel checked(Rel plan, const Span& span);

}  // namespace galley::sql
