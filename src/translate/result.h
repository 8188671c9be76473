#pragma once

#include <functional>
#include <span>

#include "translate/forms.h"
#include "translate/nodes.h"

namespace galley::translate {

/// Of a table or a query.
struct Column {
  /// In lower case. It is empty for an expression whose name nobody reads.
  std::string name;
  /// The type and the proofs, with no expression.
  Value value;
  /// Where Spark has it under its source, if not by its name: `item.sku`.
  std::vector<sql::Name> path;
  bool is_in_star = true;
  /// A table's CHAR, which Spark may hold without its padding and compares by rules of its own.
  bool needs_padding = false;
};

/// A translated query.
struct Result {
  sql::Query query;
  std::vector<Column> columns;
  /// If it has a `*` of a table that is not known, and so more columns than those above: an unknown type that names it.
  std::optional<Type> unknown_star;
};

/// What a query calls the expressions that have no alias.
enum class Naming : std::uint8_t {
  none,
  texts,      ///< `count(*)`.
  positions,  ///< `_c0`, in a view or a new table.
};

Value proofs_of(const Value& value);
/// The expression as an item of a select list, with an alias unless it has that name already or the name is empty.
sql::Expr named(sql::Expr expr, const std::string& name);
sql::Relation derived_table(sql::Query query, std::string alias);
sql::Query select_from(sql::Relation from, std::vector<sql::Expr> items);

/// Puts the query into the FROM of one that selects all its columns, and gives the names that they have in there.
std::vector<sql::Expr> enclose(Context& context, Result& result);

/// Replaces each column by what `rewrite` makes of its index and its value, in a query around this one if need be.
void rewrite_columns(Context& context, Result& result, const std::function<Value(std::size_t, Value)>& rewrite);

}  // namespace galley::translate
