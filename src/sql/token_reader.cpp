#include "sql/token_reader.h"

namespace galley::sql {
namespace {

using TokenKind = Token::Kind;

std::string suggest_keyword(const Token& token, const std::vector<std::string_view>& words) {
  // Almost any shorter name is one letter away from some keyword.
  constexpr std::size_t shortest = 4;
  if (token.kind != TokenKind::word || token.text.size() < shortest || std::ranges::contains(words, token.word))
    return {};
  const std::string question = suggestion(token.word, std::vector<std::string>(words.begin(), words.end()));
  return question.empty() ? question : formatted("{} is not a keyword; {}", token.text, question);
}

}  // namespace

TokenReader::TokenReader(const std::shared_ptr<const SourceText>& source, std::size_t offset, const Dialect& dialect)
    : text_(source->text()),
      place_{source},
      in_script_(true),
      dialect_(dialect),
      tokens_(tokenize(text_, offset, dialect)) {
  match_parentheses();
}

TokenReader::TokenReader(std::string_view text, Span place)
    : text_(text), place_(std::move(place)), in_script_(false), tokens_(tokenize(text, 0, dialect_)) {
  match_parentheses();
}

void TokenReader::match_parentheses() {
  closers_.assign(tokens_.size(), tokens_.size() - 1);
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < tokens_.size(); ++at) {
    if (tokens_[at].word == "(") open.push_back(at);
    if (tokens_[at].word != ")" || open.empty()) continue;
    closers_[open.back()] = at;
    open.pop_back();
  }
}

std::size_t TokenReader::after_parentheses(std::size_t ahead) const {
  return closers_[std::min(position_ + ahead, tokens_.size() - 1)] + 1 - position_;
}

std::string_view TokenReader::gap() const {
  const std::size_t begin = position_ == 0 ? peek().begin : tokens_[position_ - 1].end;
  return text_.substr(begin, peek().begin - begin);
}

const Token& TokenReader::take() {
  require(!at(TokenKind::end), "the parser reads past the end");
  tried_before_.swap(tried_);
  tried_.clear();
  return tokens_[position_++];
}

bool TokenReader::accept(std::string_view word) {
  if (!at(word)) {
    tried_.push_back(word);
    return false;
  }
  take();
  return true;
}

bool TokenReader::accept(std::string_view first, std::string_view second) {
  if (at(second, 1)) return accept(first) && accept(second);
  tried_.push_back(first);
  return false;
}

void TokenReader::expect(std::string_view word) {
  if (!accept(word)) fail(is_word_character(word.front()) ? std::string(word) : shown(word));
}

Name TokenReader::expect_name(std::string_view what) {
  if (!at_name()) fail(what);
  const Token& token = take();
  return {token.text, span_of(token, token), token.kind == TokenKind::quoted_name};
}

std::string TokenReader::expect_string() {
  if (!at(TokenKind::string)) fail("a string");
  std::string text;
  while (at(TokenKind::string)) text += take().text;
  return text;
}

void TokenReader::expect_end() {
  if (!at(TokenKind::end)) fail(in_script_ ? "the end of the statement" : "the end of the text");
}

Span TokenReader::span_of(const Token& first, const Token& last) const {
  return in_script_ ? Span{place_.source, first.begin, last.end} : place_;
}

Span TokenReader::span_from(std::size_t first) const {
  return span_of(tokens_[first], tokens_[std::max(position_, first + 1) - 1]);
}

Error TokenReader::error(std::string_view message) const {
  // The end of the text may be lines below the last thing that was written.
  const bool at_end_of_text = peek().begin == peek().end && position_ > 0;
  const Token& token = at_end_of_text ? tokens_[position_ - 1] : peek();
  return Error(Code::syntax, "{}", message).at(span_of(token, token));
}

void TokenReader::fail(std::string_view expected) const {
  const Token& token = peek();
  if (token.kind == TokenKind::mistake) throw error(token.text);
  const std::string_view written = text_.substr(token.begin, token.end - token.begin);
  const std::string found = written.empty()                   ? "the end of the text"
                            : token.kind == TokenKind::string ? "the string " + shown(token.text)
                                                              : shown(written);
  throw error(formatted("expected {}, found {}", expected, found)).hint(misspelt_keyword());
}

// A misspelt keyword is often taken for an alias, and then the error comes a token later.
std::string TokenReader::misspelt_keyword() const {
  std::string hint = suggest_keyword(peek(), tried_);
  if (!hint.empty() || position_ == 0 || std::ranges::contains(tried_before_, tokens_[position_ - 1].word)) return hint;
  return suggest_keyword(tokens_[position_ - 1], tried_);
}

void TokenReader::refuse(std::string_view construct, std::string_view hint) const {
  throw error(formatted("{} is not supported", construct)).hint(std::string(hint));
}

void TokenReader::check_depth(int depth) const {
  if (depth <= max_nesting) return;
  throw error(formatted("the statement is nested more than {} levels deep", max_nesting))
      .hint("each join, and each operator other than AND, OR and ||, counts as a level");
}

TokenReader::Nesting::Nesting(TokenReader& reader) : reader_(reader), deepest_before_(reader.deepest_) {
  reader.check_depth(reader.depth_ + 1);
  reader.deepest_ = ++reader.depth_;
}

TokenReader::Nesting::~Nesting() {
  --reader_.depth_;
  reader_.deepest_ = std::max(reader_.deepest_, deepest_before_);
}

void TokenReader::Nesting::wrap() { reader_.check_depth(++reader_.deepest_); }

}  // namespace galley::sql
