#include "tdl/token_reader.h"

#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "tdl/parser.h"

namespace galley::tdl {
namespace {

using TokenKind = Token::Kind;

constexpr auto statement_words = std::to_array<std::string_view>(
    {"ALTER", "ANALYZE", "CALL", "COPY",    "CREATE",    "DROP",  "ELSE",   "END",    "FETCH",     "FUNCTION",
     "IF",    "LET",     "LOOP", "OPTIONS", "PROCEDURE", "RAISE", "RETURN", "SELECT", "TRANSFORM", "YIELD"});

/// An expression swallows a misspelt keyword as a name, so the error may come this many tokens later.
constexpr std::size_t misspelling_reach = 3;

bool is_keyword(std::string_view word) { return word.front() >= 'A' && word.front() <= 'Z'; }

std::string suggest_keyword(const Token& token, std::span<const std::string_view> words) {
  // Almost any shorter name is one letter away from some keyword.
  constexpr std::size_t shortest = 3;
  if (token.kind != TokenKind::name || token.text.size() < shortest || token.text.starts_with('"')) return {};
  std::vector<std::string> keywords;
  for (const std::string_view word : words) {
    if (is_keyword(word)) keywords.emplace_back(word);
  }
  const std::string question = suggestion(token.text, keywords);
  return question.empty() ? question : formatted("{} is not a keyword; {}", token.text, question);
}

std::string reserved_word_hint(const Token& token) {
  return formatted("{0} is a reserved word; as a name it needs double quotes: \"{0}\"", token.text);
}

}  // namespace

TokenReader::TokenReader(const std::shared_ptr<const SourceText>& source, const WordOperators& operators)
    : text_(source->text()), place_{source}, in_script_(true), operators_(operators), tokens_(tokenize(text_)) {}

TokenReader::TokenReader(std::string_view text, Span place, const WordOperators& operators)
    : text_(text), place_(std::move(place)), in_script_(false), operators_(operators), tokens_(tokenize(text_)) {}

const WordOperator* TokenReader::word_operator(std::size_t ahead) const {
  const auto found = std::ranges::find_if(operators_, [&](const WordOperator& known) {
    return at(TokenKind::name, ahead) && equal_ignoring_case(known.word, peek(ahead).text);
  });
  return found == operators_.end() ? nullptr : &*found;
}

const Token& TokenReader::take() {
  tried_.clear();
  return token(position_++);
}

bool TokenReader::accept(std::string_view word) {
  if (!at(word)) {
    tried_.push_back(word);
    return false;
  }
  take();
  return true;
}

void TokenReader::expect(std::string_view word) {
  if (!accept(word)) fail(is_keyword(word) ? std::string(word) : shown(word));
}

Name TokenReader::expect_name(std::string_view what) {
  if (!at(TokenKind::name)) fail_for_name(what);
  const Token& name = take();
  return {name.content(), span_of(name.text, name.text)};
}

Text TokenReader::expect_string() {
  if (!at(TokenKind::string)) fail("a string");
  const Token& string = take();
  return {string.content(), span_of(string.text, string.text)};
}

Span TokenReader::span_of(std::string_view first, std::string_view last) const {
  if (!in_script_) return place_;
  return {place_.source, static_cast<std::uint32_t>(first.data() - text_.data()),
          static_cast<std::uint32_t>(last.data() + last.size() - text_.data())};
}

Span TokenReader::span_from(std::size_t first) const { return span_of(token(first).text, token(position_ - 1).text); }

std::string TokenReader::text_from(std::size_t first) const {
  std::string text;
  for (std::size_t i = first; i < position_; ++i) text += token(i).text;
  return text;
}

void TokenReader::fail(std::string_view expected, std::string hint) const {
  throw SyntaxProblem{formatted("expected {}, found {}", expected, found()),
                      hint.empty() ? likely_cause() : std::move(hint), span_of(peek().text, peek().text)};
}

void TokenReader::fail_for_name(std::string_view expected) const {
  fail(expected, at(TokenKind::keyword) ? reserved_word_hint(peek()) : "");
}

std::string TokenReader::found() const {
  const Token& next = peek();
  switch (next.kind) {
    case TokenKind::end:
      return in_script_ ? "the end of the script" : "the end of the text";
    case TokenKind::keyword:
      return std::string(next.text);
    case TokenKind::name:
      return "the name " + shown(next.content());
    case TokenKind::string:
      return "the string " + shown(next.content());
    case TokenKind::empty_name:
      return "an empty name";
    case TokenKind::unclosed: {
      const std::string_view what = next.text[0] == '/' ? "comment" : next.text[0] == '"' ? "quoted name" : "string";
      return formatted("a {} that is never closed", what);
    }
    case TokenKind::stray: {
      std::size_t offset = 0;
      const std::uint32_t code_point = next_code_point(next.text, offset);
      return formatted("the character {} (U+{:04X})", shown(next.text), code_point);
    }
    default:
      return shown(next.text);
  }
}

std::string TokenReader::likely_cause() const {
  if (at(TokenKind::unclosed) || at(TokenKind::empty_name)) return {};
  if (at(TokenKind::stray)) {
    const bool in_name = at(TokenKind::name, 1) || (position_ > 0 && token(position_ - 1).kind == TokenKind::name);
    return in_name ? "a name with characters other than A-Z, digits, _ and . needs double quotes" : "";
  }
  if (std::string hint = misspelt_keyword(); !hint.empty()) return hint;
  const bool after_operator = position_ > 0 && (token(position_ - 1).kind == TokenKind::symbol ||  //
                                                token(position_ - 1).word == "||");
  if (at(TokenKind::keyword) && after_operator) return reserved_word_hint(peek());
  if (std::ranges::contains(tried_, ";") &&
      (at(TokenKind::end) || std::ranges::contains(statement_words, peek().word))) {
    return "a statement ends with ';'; is one missing before this?";
  }
  return {};
}

std::string TokenReader::misspelt_keyword() const {
  if (!statement_start_) return {};
  std::string hint = suggest_keyword(token(*statement_start_), statement_words);
  for (std::size_t back = 0; hint.empty() && back <= misspelling_reach && back < position_ - *statement_start_;
       ++back) {
    const std::string_view before = token(position_ - back - 1).word;
    if (before != "$" && before != "@") hint = suggest_keyword(token(position_ - back), tried_);
  }
  return hint;
}

TokenReader::Nesting::Nesting(TokenReader& reader) : reader_(reader) {
  if (reader.depth_ == max_nesting) {
    throw Error(Code::limit, "parentheses, calls and blocks nest more than {} deep", max_nesting)
        .at(reader.span_from(reader.position_ - 1));
  }
  ++reader.depth_;
}

}  // namespace galley::tdl
