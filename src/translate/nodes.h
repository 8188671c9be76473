#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/statements.h"

// The small parts of a syntax tree, which both the parser and the translation make.
namespace galley::translate {

/// A name as Spark can read it.
sql::Name identifier(std::string text);
/// `a.b.c` in lower case.
std::string dotted(std::span<const sql::Name> path);

sql::Expr name_expr(std::vector<sql::Name> path);
sql::Expr string_expr(std::string text);
/// `key = value`.
sql::Expr pair_of(sql::Expr key, sql::Expr value);
sql::Clause string_clause(std::string words, std::string text);

}  // namespace galley::translate
