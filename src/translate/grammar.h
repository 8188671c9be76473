#pragma once

#include "sql/grammar.h"

// Impala's grammar. Each `read_` takes what it names or throws, and each `accept_` may decline.
namespace galley::translate {

using sql::read_expression;
using sql::TokenReader;

/// What `read_expression` comes to with this dialect.
sql::Expr read_impala_expression(TokenReader& reader);

inline constexpr sql::Dialect impala_dialect{.double_quoted_names = false,
                                             .nested_comments = false,
                                             .parameters = false,
                                             .paths_as_tables = false,
                                             .impala_tokens = true,
                                             .read_expression = read_impala_expression};

/// Without the blanks at its ends, and quoted if Spark needs that. `what` is for the message: `a column's name`.
sql::Name read_name(TokenReader& reader, std::string_view what);
sql::Name read_column_name(TokenReader& reader);
/// `a.b.c`.
std::vector<sql::Name> read_path(TokenReader& reader, std::string_view what);
/// `[AS] name`, where the name may be a string. It is empty if there is none.
sql::Name accept_alias(TokenReader& reader);

/// Those before the next token: `[A, B]`, `/* +A, B */` or `-- +A, B`. Their names are in upper case.
std::vector<sql::Name> accept_hints(TokenReader& reader);

sql::Query read_impala_query(TokenReader& reader);
/// What follows WITH, for an INSERT that has it in front.
std::vector<sql::CommonTable> read_common_tables(TokenReader& reader);
/// Whether a query begins there, perhaps in parentheses.
bool at_impala_query(const TokenReader& reader, std::size_t ahead = 0);

/// All that follows FROM.
sql::Relation read_impala_from(TokenReader& reader);
/// A table or a query in parentheses, with its alias.
sql::Relation read_relation(TokenReader& reader);

}  // namespace galley::translate
