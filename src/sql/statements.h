#pragma once

#include "sql/syntax.h"

// The statements of the syntax tree.
namespace galley::sql {

/// `name value`, `name = value` or only `name`, which means `true`. The value is a constant or a parameter; a bare word
/// is a string.
struct Option {
  Name name;
  Expr value;
};

/// `CREATE [OR REPLACE] [TEMPORARY] VIEW [IF NOT EXISTS] name`, and then `[(columns)] AS query` or
/// `[(schema)] USING adapter [OPTIONS (...)]`.
struct CreateView {
  Name name;
  bool replace = false;
  bool temporary = false;
  bool if_not_exists = false;
  std::vector<Name> columns;
  Box<Query> query;
  std::vector<TypeName> schema;
  Name adapter;
  std::vector<Option> options;
};

struct DropView {
  Name name;
  bool if_exists = false;
};

/// `DESCRIBE t` is about `SELECT * FROM t`.
struct Describe {
  Query query;
};

/// `COPY t TO` is of `SELECT * FROM t`. FORMAT is one of the options.
struct Copy {
  Query query;
  Expr path;
  std::vector<Option> options;
};

struct Explain {
  Query query;
  bool analyze = false;
};

// The forms below are read only in Impala's dialect, and printed in Spark's.

struct Insert {
  std::vector<CommonTable> with;  ///< Before INSERT.
  bool overwrite = false;
  std::vector<Name> table;
  /// Each is a name, or `name = value`.
  std::vector<Expr> partition;
  /// Impala has them before PARTITION, and Spark after it.
  std::optional<std::vector<Name>> columns;
  Box<Query> query;  ///< Impala needs none after an empty list of columns.
  std::vector<Name> hints;
};

/// Keywords, and then those of the parts that it has, in this order. `key = value` in a list is that operation.
struct Clause {
  std::string words;  ///< In upper case: `PARTITIONED BY`. A table's own columns have none.
  std::vector<Name> name;
  std::vector<TypeName> columns;  ///< In parentheses. A view's have no type.
  std::vector<Expr> list;         ///< In parentheses.
  std::vector<Expr> values;
  Box<Relation> relation;
  Span span;
  bool starts_line = false;
};

struct Statement;

/// Any other statement: `verb [IF [NOT] EXISTS] [name] clauses [AS query]`.
struct Command {
  /// The first clause with these words, if there is one.
  const Clause* find(std::string_view words) const;

  std::string verb;  ///< In upper case: `CREATE TABLE`, `UPDATE`.
  std::vector<Name> name;
  std::vector<Clause> clauses;
  bool is_conditional = false;
  Box<Query> query;
  Box<Statement> explained;
};

struct Statement {
  std::variant<Query, CreateView, DropView, Describe, Copy, Explain, Insert, Command> form;
  Span span;
};

}  // namespace galley::sql
