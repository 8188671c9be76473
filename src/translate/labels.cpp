#include "translate/labels.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/printer.h"
#include "translate/grammar.h"

namespace galley::translate {
namespace {

using Form = sql::Expr::Form;
using TokenKind = sql::Token::Kind;

bool is_among(const sql::Token& token, sql::Words words) { return std::ranges::contains(words, token.word); }

/// Whether an operand begins after the token.
bool expects_operand(const sql::Token& token) {
  if (token.kind == TokenKind::symbol) return token.word != ")";
  return is_among(token, {"AND",   "BETWEEN", "CASE",     "DISTINCT", "DIV",  "ELSE", "FROM",
                          "ILIKE", "IN",      "INTERVAL", "IREGEXP",  "LIKE", "NOT",  "OR",
                          "OVER",  "REGEXP",  "RLIKE",    "SELECT",   "THEN", "WHEN", "WHERE"});
}

std::string spelling(std::string_view text, const sql::Token& token, bool is_prefix, const sql::Token& next) {
  if (token.kind == TokenKind::string)
    return formatted("'{}'", text.substr(token.begin + 1, token.end - token.begin - 2));
  if (token.word == "<>") return "!=";
  if (is_prefix && token.word == "!") return "not";
  if (is_prefix && token.word == "+") return "";
  if (is_prefix && token.word == "-" && next.kind != TokenKind::number) return "-1 * ";
  return token.word.empty() ? token.text : token.word;
}

}  // namespace

std::string label_of(const sql::Expr& expr) {
  const std::string_view text = expr.span.text();
  const std::vector<sql::Token> tokens = sql::tokenize(text, 0, impala_dialect);
  const bool is_window = expr.form == Form::call && expr.clauses && expr.clauses->over;
  std::string label;
  bool joins_next = true;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const sql::Token& token = tokens[at];
    if (is_window && token.word == "OVER") return from_utf8_lossy(lower_cased(label)) + " OVER(...)";
    const bool is_prefix = at == 0 || expects_operand(tokens[at - 1]);
    const bool joins_last = is_among(token, {")", ",", "."}) || (is_among(token, {"(", "!"}) && !is_prefix);
    label.append(joins_next || joins_last ? "" : " ").append(spelling(text, token, is_prefix, tokens[at + 1]));
    const bool is_in_type = token.word == "," && at >= 3 && tokens[at - 3].word == "DECIMAL";
    joins_next = is_in_type || is_among(token, {"(", "."}) || (is_prefix && is_among(token, {"-", "+", "~"}));
  }
  // Spark would put a variable's value there, and a name has no escapes.
  for (std::size_t at = label.find("${"); at != std::string::npos; at = label.find("${", at)) label.insert(at + 1, " ");
  return from_utf8_lossy(lower_cased(label));
}

bool is_labelled_alike(const sql::Expr& translated, std::string_view label) {
  if (translated.form == Form::number) return translated.text == label && std::ranges::all_of(label, is_digit);
  const bool is_plain_aggregate = translated.form == Form::call && !translated.clauses && translated.args.size() == 1 &&
                                  translated.args[0].names.size() == 1 &&
                                  std::ranges::contains(sql::Words{"count", "max", "min"}, translated.text);
  return is_plain_aggregate && sql::print(translated) == label;
}

}  // namespace galley::translate
