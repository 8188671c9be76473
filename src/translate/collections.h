#pragma once

#include "translate/function.h"
#include "translate/queries.h"

// Impala reads an ARRAY or a MAP as a table. Spark has functions over arrays, and LATERAL VIEW.
namespace galley::translate {

/// The rows that belong to one row of a table.
struct Elements {
  /// An array of structs, which is never NULL.
  sql::Expr array;
  /// Their columns, as a lambda over the array has them.
  Source source;
  /// If `array` is all of one collection: a call that LATERAL VIEW can take in place of `inline(array)`.
  std::optional<sql::Expr> generator;
  bool is_one_row = false;
};

/// Of the collection that the path leads to from `start`, through the fields of STRUCTs and through other collections.
Elements elements_of(Context& context, Value start, std::span<const sql::Name> path, const std::string& alias);
/// If the table's name is a path from a source of the scope: `FROM t, t.tags`.
std::optional<Elements> relative_collection(Scope& scope, const sql::Relation& relation);
/// If the query reads such a collection and nothing else.
std::optional<Elements> select_from_collection(Scope& scope, const sql::Query& query, const std::string& alias);

/// Of arrays that advance together. It gives the scope a source for each, under its alias or else as `unnested_item`
/// looks for it.
Elements zip_arrays(Scope& scope, std::span<const sql::Expr> arrays, std::span<const sql::Name> aliases,
                    bool is_in_from);
/// The value of `unnest(array)` in a select list.
Value unnested_item(Scope& scope, const sql::Expr& array);

/// `function(array, element -> body)`.
sql::Expr mapped(std::string_view function, const Elements& elements, sql::Expr body);
/// Keeps those that pass one of Impala's conditions.
void filter_elements(Scope& scope, Elements& elements, const sql::Expr& test);
Value any_element(const Elements& elements);
/// An aggregate over the elements of the scope.
Value aggregate_elements(Scope& scope, std::string_view name, std::vector<Value> args, const CallClauses& clauses);

/// `input LATERAL VIEW ...`. The source becomes the one that the rest of the query sees.
sql::Relation lateral_view(sql::Relation input, Elements& elements, bool is_outer);

}  // namespace galley::translate
