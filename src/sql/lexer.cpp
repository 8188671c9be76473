#include "sql/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"

namespace galley::sql {
namespace {

using TokenKind = Token::Kind;

/// Each spelling, before those that it begins with, and what the grammar calls it.
constexpr auto long_symbols = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"<=>", "<=>"},
    {"<=", "<="},
    {">=", ">="},
    {"<>", "<>"},
    {"!=", "<>"},
    {"||", "||"},
    {"!>", "<="},
    {"!<", ">="},
    {"==", "="},
    {"->", "->"},
    {"=>", "=>"},
    {"::", "::"},
});
/// How many of them Impala has too.
constexpr std::size_t impala_long_symbols = 6;
constexpr std::string_view short_symbols = "()[],.:+-*/%&|^~<>=!";

/// The number that the first `count` characters spell, if they all are digits of the base.
std::optional<std::uint32_t> leading_number(std::string_view text, std::size_t count, int base) {
  std::uint32_t value = 0;
  if (text.size() < count) return std::nullopt;
  const char* const end = std::next(text.data(), static_cast<std::ptrdiff_t>(count));
  return std::from_chars(&text.front(), end, value, base).ptr == end ? std::optional(value) : std::nullopt;
}

/// Impala's `\u` takes any four characters of the string, and counts one that is no hexadecimal digit as -1.
std::optional<char16_t> lenient_code_unit(std::string_view rest) {
  const std::string_view digits = rest.substr(0, 4);
  if (digits.size() < 4 || !is_ascii(digits) || digits.find_first_of("'\"\\") != std::string_view::npos)
    return std::nullopt;
  unsigned code = 0;
  for (const char& digit : digits) code = code * 16 + leading_number({&digit, 1}, 1, 16).value_or(~0U);
  return static_cast<char16_t>(code);
}

/// Appends what the escape after a backslash stands for, and gives its length.
std::size_t append_escape(std::string& out, std::string_view escape, bool is_impala) {
  constexpr std::string_view letters = "0bnrtZ";
  constexpr std::string_view meanings("\0\b\n\r\t\x1A", letters.size());
  const char first = escape.front();
  if (const auto unit = is_impala && first == 'u' ? lenient_code_unit(escape.substr(1)) : std::nullopt) {
    append_code_point(out, *unit);
    return 5;
  }
  if (!is_impala && (first == 'u' || first == 'U')) {
    const std::size_t digits = first == 'u' ? 4 : 8;
    if (const auto code = leading_number(escape.substr(1), digits, 16); code && *code <= 0x10FFFF) {
      append_code_point(out, *code);
      return digits + 1;
    }
  }
  if (const auto code = leading_number(escape, 3, 8); code && *code < 0x80) {
    out += static_cast<char>(*code);
    return 3;
  }
  // These two stay escaped, for LIKE.
  if (first == '%' || first == '_') out += '\\';
  out += letters.contains(first) ? meanings[letters.find(first)] : first;
  return 1;
}

class Lexer {
 public:
  Lexer(std::string_view text, std::size_t offset, const Dialect& dialect)
      : text_(text), at_(offset), dialect_(dialect) {}

  Token next() {
    const bool comments_are_closed = skip_blanks();
    const std::size_t begin = at_;
    Token token = comments_are_closed ? read() : unclosed("comment");
    const bool takes_any_bytes =
        token.kind == TokenKind::mistake || (token.kind == TokenKind::string && dialect_.impala_tokens);
    const std::string_view written = text_.substr(begin, at_ - begin);
    if (!takes_any_bytes && !is_ascii(written) && find_invalid_utf8(written) != std::string_view::npos) {
      token = {.kind = TokenKind::mistake, .text = "this text is not valid UTF-8"};
    }
    token.begin = static_cast<std::uint32_t>(begin);
    token.end = static_cast<std::uint32_t>(at_);
    return token;
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }

  Token unclosed(std::string_view what) {
    at_ = text_.size();
    return {.kind = TokenKind::mistake, .text = formatted("this {} is never closed", what)};
  }

  /// False if it stops at a comment that has no end.
  bool skip_blanks() {
    while (true) {
      if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
        ++at_;
      } else if (rest().starts_with("--")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (!rest().starts_with("/*")) {
        return true;
      } else if (!skip_comment()) {
        return false;
      }
    }
  }

  bool skip_comment() {
    std::size_t open = 1;
    for (std::size_t at = at_ + 2; at < text_.size(); ++at) {
      const std::string_view pair = text_.substr(at, 2);
      if (pair == "/*" && dialect_.nested_comments) {
        ++open;
        ++at;
      } else if (pair == "*/") {
        ++at;
        if (--open > 0) continue;
        at_ = at + 1;
        return true;
      }
    }
    return false;
  }

  Token read() {
    const char first = peek();
    if (at_ == text_.size()) return {};
    if (first == ';') {
      ++at_;
      return {};
    }
    if (first == '`' || (first == '"' && dialect_.double_quoted_names)) return read_quoted_name();
    if (first == '\'' || first == '"') return read_string();
    const char prefix = dialect_.impala_tokens ? ' ' : ascii_upper(first);
    if (prefix == 'R' && (peek(1) == '\'' || peek(1) == '"')) return read_raw_string();
    if (prefix == 'X' && peek(1) == '\'') return read_binary();
    if (first == '$' && dialect_.parameters) return read_parameter();
    if (const std::size_t length = number_length())
      return {.kind = TokenKind::number, .text = upper_cased(take(length))};
    if (is_in_word(first)) {
      const std::string_view word = take(word_length());
      return {.kind = TokenKind::word, .text = std::string(word), .word = upper_cased(word)};
    }
    return read_symbol();
  }

  std::string_view take(std::size_t length) {
    at_ += length;
    return text_.substr(at_ - length, length);
  }

  bool is_in_word(char c) const {
    return is_word_character(c) || (dialect_.impala_tokens && (c == '$' || (c & 0x80) != 0));
  }

  std::size_t word_length() const {
    std::size_t length = 0;
    while (is_in_word(peek(length))) length += std::max(variable_length(rest().substr(length)), 1UZ);
    return length;
  }

  /// 0 if no number is here. A name may begin with digits, as `30d_total` does.
  std::size_t number_length() const {
    const auto after_digits = [&](std::size_t at) {
      while (is_digit(peek(at))) ++at;
      return at;
    };
    const std::size_t whole = after_digits(0);
    std::size_t length = peek(whole) == '.' ? after_digits(whole + 1) : whole;
    if (whole == 0 && length < 2) return 0;
    if (ascii_upper(peek(length)) == 'E') {
      const std::size_t digits = length + (peek(length + 1) == '+' || peek(length + 1) == '-' ? 2 : 1);
      if (is_digit(peek(digits))) length = after_digits(digits);
    }
    const std::string_view suffixes = dialect_.impala_tokens ? "" : length == whole ? "DFLSY" : "DF";
    if (!suffixes.empty() && equal_ignoring_case(text_.substr(at_ + length, 2), "BD")) {
      length += 2;
    } else if (suffixes.contains(ascii_upper(peek(length)))) {
      ++length;
    }
    if (!is_in_word(peek(length))) return length;
    // To Impala, `1.5x` is a number and its alias.
    if (dialect_.impala_tokens && whole > 0 && peek(whole) == '.') return length;
    return peek(whole) == '.' ? whole : 0;
  }

  Token read_quoted_name() {
    const char quote = take(1).front();
    Token token{.kind = TokenKind::quoted_name};
    while (true) {
      const std::size_t length = rest().find(quote);
      if (length == std::string_view::npos) return unclosed("quoted name");
      token.text += take(length);
      ++at_;
      if (peek() != quote) return token;
      token.text += take(1);
    }
  }

  Token read_string() {
    const char quote = take(1).front();
    std::string value;
    while (at_ < text_.size()) {
      const char c = take(1).front();
      if (c == quote)
        return {.kind = TokenKind::string, .text = may_hold_surrogate(value) ? well_formed(value) : value};
      if (c == '\\' && at_ < text_.size()) {
        at_ += append_escape(value, rest(), dialect_.impala_tokens);
      } else {
        value += c;
      }
    }
    return unclosed("string");
  }

  /// A letter, and then a text in quotes in which a backslash is nothing special.
  Token read_raw_string() {
    const char quote = take(2).back();
    const std::size_t length = rest().find(quote);
    if (length == std::string_view::npos) return unclosed("string");
    return {.kind = TokenKind::string, .text = std::string(take(length + 1).substr(0, length))};
  }

  Token read_binary() {
    Token written = read_raw_string();
    if (written.kind == TokenKind::mistake) return written;
    const std::string digits = std::string(written.text.size() % 2, '0') + written.text;
    Token token{.kind = TokenKind::binary};
    for (std::size_t at = 0; at < digits.size(); at += 2) {
      const auto byte = leading_number(std::string_view(digits).substr(at), 2, 16);
      if (!byte) return {.kind = TokenKind::mistake, .text = formatted("{} is not hexadecimal", shown(written.text))};
      token.text += static_cast<char>(*byte);
    }
    return token;
  }

  Token read_parameter() {
    ++at_;
    if (peek() == '"' || peek() == '`') {
      Token token = read_quoted_name();
      if (token.kind != TokenKind::mistake) token.kind = TokenKind::parameter;
      return token;
    }
    if (word_length() == 0) return {.kind = TokenKind::mistake, .text = "a parameter's name must follow $"};
    return {.kind = TokenKind::parameter, .text = std::string(take(word_length()))};
  }

  Token read_symbol() {
    if (dialect_.impala_tokens && rest().starts_with("&&"))
      return {.kind = TokenKind::symbol, .text = std::string(take(2)), .word = "AND"};
    for (const auto& [spelling, word] :
         std::span(long_symbols).first(dialect_.impala_tokens ? impala_long_symbols : long_symbols.size())) {
      if (!rest().starts_with(spelling)) continue;
      at_ += spelling.size();
      return {.kind = TokenKind::symbol, .word = std::string(word)};
    }
    if (short_symbols.contains(peek())) return {.kind = TokenKind::symbol, .word = std::string(take(1))};
    std::size_t length = 1;
    while (is_continuation(peek(length))) ++length;
    const std::string character = from_utf8_lossy(take(length));
    return {.kind = TokenKind::mistake,
            .text = formatted("the character {} can only be in a string or in a quoted name", shown(character))};
  }

  std::string_view text_;
  std::size_t at_;
  Dialect dialect_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, std::size_t offset, const Dialect& dialect) {
  Lexer lexer(text, offset, dialect);
  std::vector<Token> tokens;
  constexpr std::size_t usual_tokens = 128;
  tokens.reserve(usual_tokens);
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != TokenKind::end);
  return tokens;
}

bool is_word_character(char c) { return is_digit(c) || c == '_' || is_ascii_letter(c); }

std::size_t variable_length(std::string_view text) {
  if (!text.starts_with(variable_start)) return 0;
  const auto end = std::ranges::find_if_not(text.substr(variable_start.size()), is_word_character);
  return end != text.end() && *end == '}' ? static_cast<std::size_t>(end - text.begin()) + 1 : 0;
}

}  // namespace galley::sql
