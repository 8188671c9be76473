#pragma once

#include <string>

#include "sql/syntax.h"

// The tree as text that Spark reads, with a line for each clause. Parsing the text gives the same tree again.
namespace galley::sql {

/// Without a semicolon.
std::string print(const Statement& statement);
std::string print(const Query& query);
std::string print(const Expr& expr);
std::string print(const TypeName& type);
/// `a INT, b STRING`.
std::string print_schema(const std::vector<TypeName>& columns);

}  // namespace galley::sql
