#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tdl/lexer.h"
#include "tdl/syntax.h"
#include "tdl/word_operators.h"

namespace galley::tdl {

/// What the parts of the parser share: a place among the tokens, and the wording of syntax errors.
class TokenReader {
 public:
  /// Reads a whole script.
  TokenReader(const std::shared_ptr<const SourceText>& source, const WordOperators& operators);
  /// Reads a text that is not in a script as it stands. Every span is `place`.
  TokenReader(std::string_view text, Span place, const WordOperators& operators);

  /// Past the end it is the `end` token.
  const Token& token(std::size_t position) const { return tokens_[std::min(position, tokens_.size() - 1)]; }
  const Token& peek(std::size_t ahead = 0) const { return token(position_ + ahead); }
  bool at(std::string_view word, std::size_t ahead = 0) const { return peek(ahead).word == word; }
  bool at(Token::Kind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool at_any(std::initializer_list<std::string_view> words, std::size_t ahead = 0) const {
    return std::ranges::find(words, peek(ahead).word) != words.end();
  }
  /// Null unless the token is a plug-in's operator. It is a name all the same, wherever no expression stands.
  const WordOperator* word_operator(std::size_t ahead = 0) const;
  std::size_t position() const { return position_; }

  const Token& take();
  /// Takes the word if it is next. If not, it is remembered as something that the user may have meant.
  bool accept(std::string_view word);
  void expect(std::string_view word);
  /// `what` is for the message: `a data set's name`.
  Name expect_name(std::string_view what);
  Text expect_string();

  /// The meaning of the next token, which is taken, if it is one of these words.
  template <class Meaning>
  std::optional<Meaning> accept_one(std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
    for (const auto& [word, meaning] : choices) {
      if (accept(word)) return meaning;
    }
    return std::nullopt;
  }

  /// One or more of what `parse_one` reads, with commas between.
  template <class Parse>
  auto comma_list(Parse parse_one) {
    std::vector<decltype(parse_one())> list;
    do {
      list.push_back(parse_one());
    } while (accept(","));
    return list;
  }

  /// From the token at `first` to the one last taken.
  Span span_from(std::size_t first) const;
  std::string text_from(std::size_t first) const;

  /// Says that a statement begins here, so that a misspelt first word can be told as such.
  void begin_statement() { statement_start_ = position_; }

  /// Throws `expected EXPECTED, found` the next token. Without a hint, one is looked for.
  [[noreturn]] void fail(std::string_view expected, std::string hint = {}) const;
  /// The same, where a name would have done.
  [[noreturn]] void fail_for_name(std::string_view expected) const;

  /// One more level of parentheses or blocks, for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(TokenReader& reader);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --reader_.depth_; }

   private:
    TokenReader& reader_;
  };

 private:
  Span span_of(std::string_view first, std::string_view last) const;
  std::string found() const;
  std::string likely_cause() const;
  std::string misspelt_keyword() const;

  std::string_view text_;
  Span place_;
  bool in_script_;
  const WordOperators& operators_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::optional<std::size_t> statement_start_;
  int depth_ = 0;
  /// The words that would have been accepted at this position.
  std::vector<std::string_view> tried_;
};

/// What `TokenReader::fail` throws. It becomes an `Error` once the errors are counted.
struct SyntaxProblem {
  std::string message;
  std::string hint;
  Span span;
};

}  // namespace galley::tdl
