#pragma once

#include "sql/token_reader.h"

// The rules that the parser's files share. Each `read_` takes what it names or throws, and each `accept_` may decline.
namespace galley::sql {

/// How tightly operators bind, the loosest first.
enum class Binding : std::uint8_t {
  disjunction,
  conjunction,
  negation,
  predicate,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  sum,
  product,
  sign,
  primary,
};

/// For an operator that is written between its operands and is no predicate.
std::optional<Binding> binding_of(std::string_view word);

Expr read_expression(TokenReader& reader);
Expr read_case(TokenReader& reader);
/// A node whose first argument is the operand.
Expr around(Expr operand, Expr::Form form, std::string text = {});
/// An expression without NOT, AND, OR or a predicate such as IN around it.
Expr read_value(TokenReader& reader);
/// An expression and its alias, if it has one.
Expr read_named_expression(TokenReader& reader);
bool at_expression(const TokenReader& reader, std::size_t ahead = 0);
/// Whether a name is next that can be an alias without AS before it.
bool at_bare_alias(const TokenReader& reader);
/// `(a, b)`.
std::vector<Name> read_names(TokenReader& reader);

std::optional<Expr> accept_literal(TokenReader& reader);
TypeName read_type(TokenReader& reader);
/// `name type`, as in a schema or a STRUCT.
TypeName read_field(TokenReader& reader);

Expr read_call(TokenReader& reader);
WindowSpec read_window(TokenReader& reader);
SortItem read_sort_item(TokenReader& reader);

Query read_query(TokenReader& reader);
Values read_values(TokenReader& reader);
/// All that follows GROUP BY.
std::vector<Grouping> read_group_by(TokenReader& reader);
/// Whether a query begins there, perhaps in parentheses, that no expression or join goes on from.
bool at_query(const TokenReader& reader, std::size_t ahead = 0);
/// Whether a clause of a query begins there. Its first word alone does not tell, as it may be a name.
bool at_clause(const TokenReader& reader, std::size_t ahead = 0);
/// Whether it has more than its body.
bool has_clauses(const Query& query);
Query select_all_from(Relation relation);

/// All that follows FROM.
Relation read_from(TokenReader& reader);
/// A name or a path, without an alias.
Relation read_table(TokenReader& reader);
/// `[AS] name [(columns)]`, if it is there.
void accept_table_alias(TokenReader& reader, Name& alias, std::vector<Name>& columns);

}  // namespace galley::sql
