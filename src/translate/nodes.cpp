#include "translate/nodes.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/grammar.h"

namespace galley::translate {

sql::Name identifier(std::string text) {
  // Spark's other keywords can all be names.
  const sql::Words keywords{"ALL",     "AND",    "ANTI",  "AS",      "CASE",  "CROSS",     "DISTINCT", "EXCEPT",
                            "FALSE",   "FROM",   "FULL",  "HAVING",  "INNER", "INTERSECT", "INTERVAL", "JOIN",
                            "LATERAL", "LEFT",   "MINUS", "NATURAL", "NOT",   "NULL",      "ON",       "OR",
                            "RIGHT",   "SELECT", "SEMI",  "THEN",    "TRUE",  "UNION",     "USING",    "WHERE"};
  const auto is_keyword = [&](std::string_view word) {
    return word.size() == text.size() && equal_ignoring_case(word, text);
  };
  const bool quoted = text.empty() || is_digit(text.front()) || std::ranges::any_of(keywords, is_keyword);
  return {std::move(text), {}, quoted};
}

std::string dotted(std::span<const sql::Name> path) {
  std::string text;
  for (const sql::Name& part : path) text.append(text.empty() ? "" : ".").append(part.text);
  return lower_cased(text);
}

sql::Expr name_expr(std::vector<sql::Name> path) { return {.form = sql::Expr::Form::name, .names = std::move(path)}; }

sql::Expr string_expr(std::string text) { return {sql::Expr::Form::string, {}, std::move(text)}; }

sql::Expr pair_of(sql::Expr key, sql::Expr value) {
  sql::Expr pair = sql::around(std::move(key), sql::Expr::Form::operation, "=");
  pair.args.push_back(std::move(value));
  return pair;
}

sql::Clause string_clause(std::string words, std::string text) {
  return {.words = std::move(words), .values = {string_expr(std::move(text))}};
}

}  // namespace galley::translate
