#include "translate/statement_grammar.h"

#include <ranges>

#include "translate/context.h"
#include "translate/nodes.h"

namespace galley::translate {
namespace {

/// `('key' = 'value', ...)`.
std::vector<sql::Expr> read_properties(TokenReader& reader) {
  return reader.list_in_parentheses([](TokenReader& list) {
    sql::Expr key = read_string(list);
    list.expect("=");
    return pair_of(std::move(key), read_string(list));
  });
}

}  // namespace

bool accept_words(TokenReader& reader, std::string_view words) {
  std::size_t count = 0;
  for (const auto word : std::views::split(words, ' ')) {
    // `accept` remembers the first word for the message about a misspelling.
    if (!reader.at(std::string_view(word), count)) return count == 0 && reader.accept(std::string_view(word));
    ++count;
  }
  for (; count > 0; --count) reader.take();
  return true;
}

std::string_view accept_one_of(TokenReader& reader, sql::Words choices) {
  for (const std::string_view words : choices) {
    if (accept_words(reader, words)) return words;
  }
  return {};
}

void skip_parentheses(TokenReader& reader) {
  const std::size_t last = reader.position() + reader.after_parentheses() - 1;
  reader.expect("(");
  while (reader.position() < last) reader.take();
  reader.expect(")");
}

std::vector<sql::Name> read_table_name(TokenReader& reader) {
  std::vector path{read_name(reader, "a table's name")};
  if (reader.accept(".")) path.push_back(read_name(reader, "a table's name"));
  return path;
}

sql::Expr read_string(TokenReader& reader) {
  const std::size_t first = reader.position();
  sql::Expr string = string_expr(reader.expect_string());
  string.span = reader.span_from(first);
  return string;
}

sql::Expr read_assignment(TokenReader& reader) {
  const std::size_t first = reader.position();
  sql::Expr item = name_expr(read_path(reader, "a column's name"));
  item.span = reader.span_from(first);
  if (reader.accept("=")) item = pair_of(std::move(item), read_expression(reader));
  item.span = reader.span_from(first);
  return item;
}

bool accept_clause(TokenReader& reader, sql::Command& command, std::string_view words, Takes takes) {
  const std::size_t first = reader.position();
  if (!accept_words(reader, words)) return false;
  sql::Clause clause{std::string(words)};
  if (takes == Takes::name) clause.name = read_table_name(reader);
  if (takes == Takes::string) clause.values.push_back(read_string(reader));
  if (takes == Takes::expression) clause.values.push_back(read_expression(reader));
  if (takes == Takes::expressions) clause.list = reader.list_in_parentheses(read_expression);
  if (takes == Takes::assignments) clause.list = reader.list_in_parentheses(read_assignment);
  if (takes == Takes::properties) clause.list = read_properties(reader);
  if (takes == Takes::anything) skip_parentheses(reader);
  clause.span = reader.span_from(first);
  command.clauses.push_back(std::move(clause));
  return true;
}

void refuse_any(TokenReader& reader, std::span<const Unsupported> all) {
  const std::uint32_t offset = reader.peek().begin;
  for (const auto& [words, construct, reason, suggestion] : all) {
    if (accept_words(reader, words))
      throw Refusal({std::string(construct), std::string(reason), std::string(suggestion), offset});
  }
}

}  // namespace galley::translate
