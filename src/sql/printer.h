#pragma once

#include <span>
#include <string>

#include "sql/syntax.h"

// The tree as text that Spark reads, with a line for each clause. Parsing the text gives the same tree again.
namespace galley::sql {

struct Statement;

/// Without a semicolon.
std::string print(const Statement& statement);
/// With the comments, which are in the order of their offsets. It ends in `ending`, but for comments after that.
std::string print(const Statement& statement, std::span<const Comment> comments, std::string_view ending);
std::string print(const Query& query);
std::string print(const Expr& expr);
std::string print(const TypeName& type);
/// `a INT, b STRING`.
std::string print_schema(const std::vector<TypeName>& columns);

}  // namespace galley::sql
