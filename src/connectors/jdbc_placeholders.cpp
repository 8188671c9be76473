#include "connectors/jdbc_placeholders.h"

#include <algorithm>

#include "base/unicode.h"
#include "connectors/jdbc_driver.h"

namespace galley {
namespace {

std::size_t past(std::string_view sql, std::string_view end, std::size_t from) {
  const std::size_t found = sql.find(end, from);
  return found == std::string_view::npos ? sql.size() : found + end.size();
}

std::size_t length_of_string(std::string_view sql, std::size_t open, bool has_escapes) {
  for (std::size_t at = open + 1; at < sql.size(); ++at) {
    if ((has_escapes && sql[at] == '\\') || sql.substr(at).starts_with("''")) {
      ++at;
    } else if (sql[at] == '\'') {
      return at + 1;
    }
  }
  return sql.size();
}

std::size_t length_of_nested_comment(std::string_view sql) {
  std::size_t at = 2;
  for (std::size_t depth = 1; depth > 0 && at < sql.size();) {
    const std::string_view pair = sql.substr(at, 2);
    if (pair == "/*") ++depth;
    if (pair == "*/") --depth;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
  }
  return at;
}

/// Of the string, name, comment or single character that the text starts with.
std::size_t length_of_token(std::string_view sql, bool strings_have_escapes) {
  if (sql.starts_with('\'')) return length_of_string(sql, 0, strings_have_escapes);
  if (equal_ignoring_case(sql.substr(0, 2), "e'")) return length_of_string(sql, 1, true);
  if (sql.starts_with('"')) return past(sql, "\"", 1);
  if (sql.starts_with("--")) return std::min(sql.find_first_of("\r\n"), sql.size());
  if (sql.starts_with("/*")) return length_of_nested_comment(sql);
  const std::string_view word(sql.begin(), std::ranges::find_if_not(sql, is_sql_name_character));
  if (const std::size_t second = word.find('$', 1); word.starts_with('$') && second != std::string_view::npos) {
    return past(sql, word.substr(0, second + 1), second + 1);
  }
  return std::max(word.size(), 1UZ);
}

}  // namespace

std::string with_placeholders_replaced(std::string_view sql, bool strings_have_escapes,
                                       const std::function<std::string()>& replacement) {
  std::string replaced;
  while (!sql.empty()) {
    const std::string_view token =
        sql.substr(0, sql.starts_with("??") ? 2 : length_of_token(sql, strings_have_escapes));
    if (token == "?") {
      replaced += ' ' + replacement() + ' ';
    } else {
      replaced += token == "??" ? "?" : token;
    }
    sql.remove_prefix(token.size());
  }
  return replaced;
}

}  // namespace galley
