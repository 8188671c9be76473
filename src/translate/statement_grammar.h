#pragma once

#include "sql/statements.h"
#include "translate/grammar.h"

// The rules that the parsers of statements share.
namespace galley::translate {

/// Takes all of the words, which have blanks between them, or none.
bool accept_words(TokenReader& reader, std::string_view words);
/// Those of the choices that come next, or an empty text.
std::string_view accept_one_of(TokenReader& reader, sql::Words choices);
/// Takes what is in parentheses without reading it.
void skip_parentheses(TokenReader& reader);

/// `name` or `database.name`.
std::vector<sql::Name> read_table_name(TokenReader& reader);
sql::Expr read_string(TokenReader& reader);
/// `name`, or `name = value`.
sql::Expr read_assignment(TokenReader& reader);

/// What follows the words of a clause.
enum class Takes : std::uint8_t {
  nothing,
  name,
  string,
  expression,
  expressions,  ///< In parentheses, like the rest.
  assignments,
  properties,
  anything,  ///< Which is not kept.
};

/// Adds the clause to the command if it comes next.
bool accept_clause(TokenReader& reader, sql::Command& command, std::string_view words, Takes takes = Takes::nothing);

/// A statement or a clause that Spark has nothing for.
struct Unsupported {
  std::string_view words;
  std::string_view construct;
  std::string_view reason;
  std::string_view suggestion;
};

/// Throws a `Refusal` if the words of one of them come next.
void refuse_any(TokenReader& reader, std::span<const Unsupported> all);

// Each of these begins after the words of its verb.

/// Also takes the clauses of Hive and Spark, for a schema. Stops at a word that begins no clause.
sql::Command read_create_table(TokenReader& reader);
sql::Command read_alter_table(TokenReader& reader);
/// Up to its query, which `read_view_query` adds.
sql::Command read_create_view(TokenReader& reader);
void read_view_query(TokenReader& reader, sql::Command& view);
sql::Command read_alter_view(TokenReader& reader);
sql::Command read_update(TokenReader& reader);
sql::Command read_delete(TokenReader& reader);
sql::Command read_merge(TokenReader& reader);

}  // namespace galley::translate
