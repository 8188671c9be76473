#pragma once

#include <set>

#include "translate/result.h"

namespace galley::translate {

/// One of the things in a FROM.
struct Source {
  const Column* find(std::string_view column) const;
  /// The column with this source's name in front.
  Value qualified(const Column& column) const;

  /// In lower case: the alias, or else the table's name.
  std::string name;
  /// Of a table without an alias, which may stand before its name.
  std::string database;
  /// What Spark calls it.
  std::vector<sql::Name> qualifier;
  std::vector<Column> columns;
  /// It may have more columns than these.
  bool is_open = false;
  /// Whether Spark has it in another shape, so that neither a `*` nor a column's bare name would do.
  bool is_reshaped = false;
};

/// A query that WITH has named.
struct CommonTable {
  std::string name;
  /// Spark refuses a name that hides another.
  sql::Name name_in_spark;
  std::vector<Column> columns;
  bool is_open = false;
};

/// What a name stands for.
struct Reference {
  Value value;
  /// The name without its table, in lower case.
  std::string label;
  /// Equal for all names of one thing.
  std::string identity;
};

/// The names that a part of a query sees, and what it has used of them.
struct Scope {
  /// One for a query within this one.
  Scope inner() { return {.context = context, .outer = this, .naming = naming}; }

  /// Rejects a name that nothing can have.
  Reference resolve(std::span<const sql::Name> path);
  /// The source that the path begins with, here or further out. The path loses its name.
  const Source* take_source(std::span<const sql::Name>& path);
  const CommonTable* common_table(std::string_view name) const;

  Context& context;
  Scope* outer = nullptr;
  /// For the queries in FROM and WITH.
  Naming naming = Naming::texts;
  std::vector<CommonTable> common_tables;
  std::vector<Source> sources;

  /// Aliases of the select list. Spark would take a column's bare name for them in HAVING and ORDER BY.
  std::set<std::string> hiding_aliases;
  /// With them any key may be NULL.
  bool has_grouping_sets = false;
  /// If the rows are a collection's elements, within one row of the outer query: their array. The only source is then
  /// the variable of a lambda.
  std::optional<sql::Expr> elements;

  int aggregates = 0;
  int windows = 0;
  /// An aggregate has gone into a constant, as in `typeof(sum(x))`.
  bool has_lost_aggregate = false;
  bool is_correlated = false;
};

/// The field of a STRUCT.
Value field_of(const Context& context, Value structure, const sql::Name& name);

}  // namespace galley::translate
