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
      return in("1", upper_cased(text));
    case Style::sign:
      return upper_cased(text);
    case Style::null:
    case Style::boolean:
      return in("95", upper_cased(text));
    case Style::type:
      return in("94", upper_cased(text.substr(0, 1)).append(text.substr(1)));
    case Style::sigil:
      return in("93", text);
    case Style::name:
      return in("33", text);
    case Style::number:
      return in("92", upper_cased(text));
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

/// With its `;`. Nothing if it has no end yet.
std::optional<std::size_t> length_of_first(std::string_view text) {
  const InputKind kind = kind_of_input(text);
  if (kind == InputKind::sql) {
    const std::size_t end = sql::tokenize(text, 0, {}).back().begin;
    return end < text.size() && text[end] == ';' ? std::optional(end + 1) : std::nullopt;
  }
  // The short name of a command may be any sign.
  const bool is_command = kind == InputKind::command;
  std::ptrdiff_t open_blocks = 0;
  for (const tdl::Token& token : tdl::tokenize(text.substr(is_command ? std::min(text.size(), 2UZ) : 0))) {
    open_blocks += (token.word == "BEGIN" || token.word == "THEN") - (token.word == "END");
    if (token.word == ";" && (is_command || open_blocks <= 0)) return token.text.data() + 1 - text.data();
  }
  return std::nullopt;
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

std::vector<std::string> parts_of_input(std::string_view text) {
  std::vector<std::string> parts;
  for (bool is_in_script = false; tdl::tokenize(text).size() > 1;) {
    const std::size_t blanks = text.find_first_not_of(ascii_blanks);
    const std::optional<std::size_t> length = length_of_first(text.substr(blanks));
    if (!length) return {};
    const bool is_script = kind_of_input(text.substr(blanks)) == InputKind::script;
    const std::string_view part = text.substr(0, blanks + *length);
    if (is_script && is_in_script) {
      parts.back() += part;
    } else {
      parts.emplace_back(part.substr(blanks));
    }
    is_in_script = is_script;
    text.remove_prefix(part.size());
  }
  return parts;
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
