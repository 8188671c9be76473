#include "repl/input_text.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"
#include "workbench/highlighting.h"

namespace galley {
namespace {

std::string coloured_piece(Style style, std::string_view text) {
  const auto in = [](std::string_view codes, std::string_view shown) {
    return formatted("\x1b[{}m{}\x1b[m", codes, shown);
  };
  switch (style) {
    case Style::statement:
      return in("1", sql::upper_case(text));
    case Style::sign:
      return sql::upper_case(text);
    case Style::null:
    case Style::boolean:
      return in("95", sql::upper_case(text));
    case Style::type:
      return in("94", sql::upper_case(text.substr(0, 1)).append(text.substr(1)));
    case Style::sigil:
      return in("93", text);
    case Style::name:
      return in("33", text);
    case Style::number:
      return in("92", sql::upper_case(text));
    case Style::string:
      return in("1;35", text);
    case Style::comment:
      return in("3;37", text);
    case Style::mistake:
      return in("91", text);
    default:
      return std::string(text);
  }
}

bool is_complete_sql(std::string_view text) {
  for (std::size_t offset = 0;;) {
    const std::vector<sql::Token> tokens = sql::tokenize(text, offset, {});
    if (tokens.back().begin >= text.size() || text[tokens.back().begin] != ';') return tokens.size() == 1 && offset > 0;
    offset = tokens.back().begin + 1;
  }
}

}  // namespace

InputKind kind_of_input(std::string_view text) {
  if (text.starts_with('\\')) return InputKind::command;
  const std::vector<sql::Token> tokens = sql::tokenize(text, 0, {});
  const std::string& first =
      std::ranges::find_if(tokens, [](const sql::Token& token) { return token.word != "("; })->word;
  if (first != "SELECT")
    return std::ranges::contains(std::array{"WITH", "VALUES", "TABLE", "FROM", "DESCRIBE", "DESC", "EXPLAIN"}, first)
               ? InputKind::sql
               : InputKind::script;
  for (const tdl::Token& token : tdl::tokenize(text)) {
    if (token.word == "INTO") return InputKind::script;
    if (token.word == ";") break;
  }
  return InputKind::sql;
}

bool is_complete(std::string_view text) {
  const InputKind kind = kind_of_input(text);
  if (kind == InputKind::sql) return is_complete_sql(text);
  if (kind == InputKind::command) return text.ends_with(';');
  const std::vector<tdl::Token> tokens = tdl::tokenize(text);
  std::ptrdiff_t open_blocks = 0;
  for (const tdl::Token& token : tokens)
    open_blocks += (token.word == "BEGIN" || token.word == "THEN") - (token.word == "END");
  return tokens.size() > 1 && tokens[tokens.size() - 2].word == ";" && open_blocks <= 0;
}

std::string coloured_line(std::string_view before, std::string_view line) {
  if (before.empty() && line.starts_with('\\')) {
    const std::size_t end = std::min(line.find_first_of(" ;", 2), line.size());
    const std::string_view rest = line.substr(end);
    return formatted("\x1b[96m{}\x1b[m{}", line.substr(0, end), rest);
  }
  const std::string text = std::string(before).append(line);
  std::string shown;
  std::size_t offset = 0;
  bool is_spoilt = false;
  for (auto [style, piece] : kind_of_input(text) == InputKind::sql ? styled_sql(text) : styled_script(text)) {
    const std::size_t earlier = std::min(piece.size(), before.size() - std::min(offset, before.size()));
    offset += piece.size();
    piece.remove_prefix(earlier);
    if (piece.empty()) continue;
    is_spoilt |= style == Style::mistake;
    shown += coloured_piece(is_spoilt ? Style::mistake : style, piece);
  }
  return shown;
}

}  // namespace galley
