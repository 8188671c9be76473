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

struct Statement {
  std::variant<Query, CreateView, DropView, Describe, Copy, Explain> form;
  Span span;
};

}  // namespace galley::sql
