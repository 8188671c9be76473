#include "session/variables_file.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"

namespace galley {
namespace {

constexpr std::string_view blanks = " \t\f";

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// The text of one definition, with its continuation lines joined.
struct Line {
  std::string text;
  std::size_t offset = 0;
};

/// The next definition from `offset`, which is moved past it.
std::optional<Line> next_line(std::string_view text, std::size_t& offset) {
  Line line;
  while (offset < text.size()) {
    if (line.text.empty()) line.offset = offset;
    const std::size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
    const std::string_view part = without_leading_blanks(text.substr(offset, end - offset));
    offset = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    if (line.text.empty() && (part.empty() || part.front() == '#' || part.front() == '!')) continue;
    const std::size_t final_backslashes = part.size() - (part.find_last_not_of('\\') + 1);
    line.text += part;
    if (final_backslashes % 2 == 0) break;
    line.text.pop_back();
  }
  if (line.text.empty()) return std::nullopt;
  return line;
}

/// `escape` begins with its `\u`.
char32_t escaped_unit(std::string_view escape) {
  const std::string_view digits = escape.substr(2, 4);
  std::uint32_t unit = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4) {
    throw Error(Code::usage, "expected four hex digits after \\u, found {}", shown(from_utf8_lossy(digits)))
        .hint("if the backslash is meant as it is, double it: \\\\u");
  }
  return unit;
}

std::string unescaped(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      result += text[i];
    } else if (const char c = text[++i]; c == 'u') {
      append_code_point(result, escaped_unit(text.substr(i - 1)));
      i += 4;
    } else {
      result += c == 't' ? '\t' : c == 'n' ? '\n' : c == 'r' ? '\r' : c == 'f' ? '\f' : c;
    }
  }
  return with_pairs_joined(result);
}

/// A line never ends in half an escape, as that would have continued it.
std::pair<std::string, std::string> name_and_text(std::string_view line) {
  if (find_invalid_utf8(line) != std::string_view::npos) {
    throw Error(Code::usage, "this definition is not valid UTF-8").hint("save the variables file as UTF-8");
  }
  const auto is_separator = [](char c) { return c == '=' || c == ':'; };
  std::size_t end = 0;
  while (end < line.size() && !is_separator(line[end]) && !blanks.contains(line[end])) end += line[end] == '\\' ? 2 : 1;
  std::string_view rest = without_leading_blanks(line.substr(end));
  if (!rest.empty() && is_separator(rest.front())) rest = without_leading_blanks(rest.substr(1));
  return {unescaped(line.substr(0, end)), unescaped(rest)};
}

/// Each run in the quotes that `text` begins with. What lies between runs is ignored, as is a run that is not closed.
std::vector<Value> quoted_items(std::string_view text) {
  const char quote = text.front();
  std::vector<Value> items;
  std::string item;
  bool inside = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != quote) {
      if (inside) item += text[i];
    } else if (!inside) {
      inside = true;
    } else if (i + 1 < text.size() && text[i + 1] == quote) {
      item += text[++i];
    } else {
      items.emplace_back(std::string_view(item));
      item.clear();
      inside = false;
    }
  }
  return items;
}

std::vector<Value> number_items(std::string_view name, std::string_view text) {
  std::vector<Value> items;
  for (const auto part : std::views::split(text.substr(0, text.find_last_not_of(',') + 1), ',')) {
    const std::string_view item = trimmed(std::string_view(part));
    if (item.empty() || equal_ignoring_case(item, "NULL")) {
      items.emplace_back();
    } else if (const std::optional<Number> number = parse_number(item)) {
      items.emplace_back(*number);
    } else {
      throw Error(Code::usage, "{} in the array of variable {} is not a number", shown(item), shown(name))
          .hint("an array of Strings has each in quotes, as in ['a', 'b']; for one String, put quotes around it all");
    }
  }
  return items;
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

/// Runs `work`, and gives its errors the line at `offset`.
auto on_line(const SourceText& source, std::size_t offset, auto work) {
  try {
    return work();
  } catch (Error& error) {
    const SourceText::Position position = source.position(offset);
    error.in(formatted("{}:{}", position.file, position.line));
    throw;
  }
}

}  // namespace

Value variable_value(std::string_view name, std::string_view text) {
  const std::string_view core = trimmed(text);
  if (is_enclosed(core, '\'', '\'') || is_enclosed(core, '"', '"')) return Value(core.substr(1, core.size() - 2));
  if (!is_enclosed(core, '[', ']')) return Value(text);
  const std::string_view content = trimmed(core.substr(1, core.size() - 2));
  const bool of_strings = content.starts_with('\'') || content.starts_with('"');
  return Value::array(of_strings ? quoted_items(content) : number_items(name, content));
}

std::vector<std::pair<std::string, Value>> parse_variables(const SourceText& source) {
  // Values are typed last, so that one that is replaced cannot be an error.
  std::vector<std::string> names;
  std::unordered_map<std::string, Line> texts;
  std::size_t offset = 0;
  while (const std::optional<Line> line = next_line(source.text(), offset)) {
    auto [name, text] = on_line(source, line->offset, [&] { return name_and_text(line->text); });
    if (texts.insert_or_assign(name, Line{std::move(text), line->offset}).second) names.push_back(std::move(name));
  }
  std::vector<std::pair<std::string, Value>> variables;
  variables.reserve(names.size());
  for (const std::string& name : names) {
    const Line& value = texts.at(name);
    variables.emplace_back(name, on_line(source, value.offset, [&] { return variable_value(name, value.text); }));
  }
  return variables;
}

}  // namespace galley
