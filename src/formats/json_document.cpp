#include "formats/json_document.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"

namespace galley {
namespace {

using JsonForm = JsonNode::Form;

std::optional<double> non_number(std::string_view word) {
  if (word == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (word == "Infinity" || word == "+Infinity" || word == "+INF") return infinity;
  if (word == "-Infinity" || word == "-INF") return -infinity;
  return std::nullopt;
}

std::optional<JsonForm> form_of_number(std::string_view word) {
  const auto skip_one_of = [&](char a, char b) {
    const bool is_there = word.starts_with(a) || word.starts_with(b);
    word.remove_prefix(is_there);
    return is_there;
  };
  const auto skip_digits = [&] {
    const auto count = std::ranges::find_if_not(word, is_digit) - word.begin();
    word.remove_prefix(count);
    return count;
  };
  skip_one_of('-', '-');
  if (!skip_one_of('0', '0') && skip_digits() == 0) return std::nullopt;
  if (word.empty()) return JsonForm::integer;
  if (skip_one_of('.', '.') && skip_digits() == 0) return std::nullopt;
  if (skip_one_of('e', 'E')) {
    skip_one_of('+', '-');
    if (skip_digits() == 0) return std::nullopt;
  }
  return word.empty() ? std::optional(JsonForm::real) : std::nullopt;
}

bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

}  // namespace

const JsonNode* JsonDocument::parse(std::string_view text, JsonDialect dialect) {
  nodes_.clear();
  unescaped_.clear();
  rest_ = text;
  dialect_ = dialect;
  skip_blanks();
  return read_value({}, 0) ? nodes_.data() : nullptr;
}

void JsonDocument::skip_blanks() {
  while (!rest_.empty() && is_blank(rest_[0])) rest_.remove_prefix(1);
}

bool JsonDocument::skip(char sign) {
  if (!rest_.starts_with(sign)) return false;
  rest_.remove_prefix(1);
  skip_blanks();
  return true;
}

bool JsonDocument::read_value(std::string_view name, int depth) {
  if (rest_.empty() || depth >= max_value_depth) return false;
  const std::size_t place = nodes_.size();
  const char* const first = rest_.data();
  nodes_.emplace_back(name);
  if (*first == '[' || *first == '{') {
    if (!read_parts(*first == '{', depth)) return false;
    nodes_[place] = {name,
                     {first, rest_.data()},
                     static_cast<std::uint32_t>(nodes_.size() - place),
                     *first == '{' ? JsonForm::object : JsonForm::array};
  } else if (*first == '"' || *first == '\'') {
    nodes_[place].form = JsonForm::string;
    if (!read_string(nodes_[place].text)) return false;
  } else if (!read_word(nodes_[place])) {
    return false;
  }
  skip_blanks();
  return true;
}

bool JsonDocument::read_parts(bool has_names, int depth) {
  const char close = has_names ? '}' : ']';
  skip(rest_[0]);
  for (bool is_first = true; !rest_.starts_with(close); is_first = false) {
    if (!is_first && !skip(',')) return false;
    std::string_view name;
    if (has_names) {
      if (!(rest_.starts_with('"') || rest_.starts_with('\'')) || !read_string(name)) return false;
      skip_blanks();
      if (!skip(':')) return false;
    }
    if (!read_value(name, depth + 1)) return false;
  }
  rest_.remove_prefix(1);
  return true;
}

bool JsonDocument::read_string(std::string_view& content) {
  const char quote = rest_[0];
  rest_.remove_prefix(1);
  const unsigned char least_plain = dialect_.has_control_characters ? 0 : ' ';
  const auto read_plain = [&] {
    const auto stops = [=](char c) { return c == quote || c == '\\' || static_cast<unsigned char>(c) < least_plain; };
    const std::string_view plain(rest_.begin(), std::ranges::find_if(rest_, stops));
    rest_.remove_prefix(plain.size());
    return plain;
  };
  content = read_plain();
  if (rest_.starts_with('\\')) {
    std::string whole(content);
    while (rest_.starts_with('\\')) {
      std::u16string units;
      while (rest_.starts_with('\\')) {
        if (!read_escape(units)) return false;
      }
      whole += well_formed(from_utf16(units));
      whole += read_plain();
    }
    content = unescaped_.copy(whole);
  }
  if (!rest_.starts_with(quote)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool JsonDocument::read_escape(std::u16string& units) {
  if (rest_.size() < 2) return false;
  if (const std::size_t place = std::string_view("\"'\\/bfnrt").find(rest_[1]); place != std::string_view::npos) {
    units += u"\"'\\/\b\f\n\r\t"[place];
    rest_.remove_prefix(2);
    return true;
  }
  if (rest_[1] != 'u' || rest_.size() < 6) return false;
  std::uint16_t unit = 0;
  if (std::from_chars(rest_.data() + 2, rest_.data() + 6, unit, 16).ptr != rest_.data() + 6) return false;
  units += static_cast<char16_t>(unit);
  rest_.remove_prefix(6);
  return true;
}

bool JsonDocument::read_word(JsonNode& node) {
  const auto ends = [](char c) { return c == ',' || c == '}' || c == ']' || is_blank(c); };
  node.text = {rest_.begin(), std::ranges::find_if(rest_, ends)};
  if (const auto number = form_of_number(node.text)) {
    node.form = *number;
  } else if (node.text == "true" || node.text == "false") {
    node.form = JsonForm::boolean;
  } else if (dialect_.has_non_numbers && non_number(node.text)) {
    node.form = JsonForm::real;
  } else if (node.text != "null") {
    return false;
  }
  rest_.remove_prefix(node.text.size());
  return true;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  if (is_ascii(text)) {
    append_json_escaped(out, text);
  } else {
    append_json_escaped(out, from_utf8_lossy(text));
  }
  out += '"';
}

void append_compact_json(std::string& out, const JsonNode& node) {
  if (node.is(JsonForm::array) || node.is(JsonForm::object)) {
    out += node.text.front();
    for (const JsonNode& part : node) {
      if (&part != &node + 1) out += ',';
      if (node.is(JsonForm::object)) {
        append_json_string(out, part.name);
        out += ':';
      }
      append_compact_json(out, part);
    }
    out += node.text.back();
  } else if (node.is(JsonForm::string)) {
    append_json_string(out, node.text);
  } else if (const auto number = node.is(JsonForm::real) ? double_of_json(node) : std::nullopt) {
    out += std::isfinite(*number) ? number_text(*number) : '"' + number_text(*number) + '"';
  } else {
    out += node.text == "-0" ? "0" : node.text;
  }
}

std::string text_of_json(const JsonNode& node) {
  if (node.is(JsonForm::string)) return std::string(node.text);
  std::string text;
  append_compact_json(text, node);
  return text;
}

std::optional<double> double_of_json(const JsonNode& node) {
  if (const auto special = non_number(node.text)) return special;
  return node.is(JsonForm::integer) || node.is(JsonForm::real) ? parse_double(node.text) : std::nullopt;
}

}  // namespace galley
