#pragma once

#include <unordered_map>

#include "plan/node.h"

// Short ways to build and take apart the plans and conditions of SQL.
namespace galley {

using Conditions = std::vector<ExprPtr>;
using Replacements = std::unordered_map<ColumnId, ExprPtr>;

ExprPtr sql_boolean(bool value);
/// Of two operands of one type.
ExprPtr compare(Meaning meaning, ExprPtr a, ExprPtr b);
ExprPtr negation(ExprPtr condition);
ExprPtr is_null(ExprPtr value);
/// The conditions joined by AND or by OR, in their order. For none it is TRUE or FALSE.
ExprPtr all_of(const Conditions& conditions);
ExprPtr any_of(const Conditions& conditions);
/// The value as a key: equal values have the same cells.
ExprPtr as_key(ExprPtr value);

/// The parts that AND or OR joins, in their order. There are none in a null pointer, nor conjuncts in TRUE.
Conditions conjuncts_of(const ExprPtr& condition);
Conditions disjuncts_of(const ExprPtr& condition);

ExprPtr substituted(const ExprPtr& expr, const Replacements& replacements);
bool reads_only(const Expr& expr, const ColumnSet& columns);
bool reads_any(const Expr& expr, const ColumnSet& columns);
/// Whether both compute the same in the same way.
bool same_expression(const Expr& a, const Expr& b);

/// All the fields of a source, under a `Sorted` if it declares an order.
Rel scan_of(std::shared_ptr<const Source> source, std::string description);
/// One row without columns.
Rel single_row();
Rel no_rows(const std::vector<Column>& columns);

/// The input itself for no conditions.
Rel filter(Rel input, const Conditions& conditions);

/// A column of `plan` that holds the value: the one that it names, or one that is added to the plan.
Column column_for(Rel& plan, const ExprPtr& value, std::string name);

/// A join with all the columns that its kind gives. Those that it can fill with NULLs are marked so.
Rel join(op::Join join, Rel left, Rel right);

/// An aggregation with its keys and its results.
Rel aggregate(op::Aggregate aggregate, Rel input);

/// An aggregate function's result for no rows.
Value result_for_no_rows(const AggregateFunction& function);

}  // namespace galley
