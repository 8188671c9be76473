#pragma once

#include "translate/scope.h"

// From Impala's queries and expressions to Spark's.
namespace galley::translate {

/// Whether an ORDER BY without a LIMIT counts. Impala follows it only in a statement's outermost query.
enum class Order : bool { ignored, kept };

/// A statement that is a query, as its client gets it.
Result translate_outermost(Context& context, const sql::Query& query);
/// The query of an INSERT, a view or a new table.
Result translate_query(Context& context, const sql::Query& query, Naming naming);
Result translate_query(Scope& outer, const sql::Query& query, Naming naming, Order order = Order::ignored);

/// An expression that reads no table.
Value translate_constant(Context& context, const sql::Expr& expr);
Value translate_expression(Scope& scope, const sql::Expr& expr);

// The parts that these share.

/// A subquery as a value, in EXISTS or after IN.
Value translate_subquery(Scope& scope, const sql::Expr& expr);

/// `query` has a SELECT for its body. Its WITH is left to the caller.
Result translate_select(Scope& outer, const sql::Query& query, Naming naming, Order order);

/// A column of a select list, and the expression that it has in Impala.
struct Item {
  sql::Expr written;
  Value value;
};

/// Adds the select list to `select`, and its columns to `result`.
std::vector<Item> translate_items(Scope& scope, std::span<const sql::Expr> list, Naming naming, sql::Select& select,
                                  Result& result);
/// The index of the item that a key of GROUP BY or ORDER BY names by its alias or its position, or that it repeats.
std::optional<std::size_t> find_item(Scope& scope, const sql::Expr& key, std::span<const Item> items,
                                     const Result& result);
/// Whether two of Impala's expressions are the same but for how they spell names.
bool is_same(Scope& scope, const sql::Expr& a, const sql::Expr& b);

std::vector<sql::Grouping> translate_group_by(Scope& scope, const sql::Select& select, std::span<const Item> items,
                                              const Result& result);

/// Fills in the FROM, with its hints and the conditions that it adds to WHERE, and gives the scope its sources.
void translate_from(Scope& scope, const sql::Select& written, sql::Select& select);
/// With AND.
void add_condition(std::optional<sql::Expr>& conditions, sql::Expr condition);

}  // namespace galley::translate
