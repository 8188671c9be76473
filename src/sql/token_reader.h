#pragma once

#include <algorithm>
#include <initializer_list>

#include "base/error.h"
#include "sql/lexer.h"
#include "sql/syntax.h"

namespace galley::sql {

using Words = std::initializer_list<std::string_view>;

/// What the parts of the parser share: a place among the tokens of one statement, and the wording of syntax errors.
class TokenReader {
 public:
  TokenReader(const std::shared_ptr<const SourceText>& source, std::size_t offset, const Dialect& dialect);
  /// Reads a text that is not in a script as it stands. Every span is `place`.
  TokenReader(std::string_view text, Span place);

  const Dialect& dialect() const { return dialect_; }
  std::size_t position() const { return position_; }
  /// The blanks and comments before the next token.
  std::string_view gap() const;

  /// Past the end it is the `end` token.
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(position_ + ahead, tokens_.size() - 1)]; }
  bool at(std::string_view word, std::size_t ahead = 0) const { return peek(ahead).word == word; }
  bool at(Token::Kind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool at_any(Words words, std::size_t ahead = 0) const { return std::ranges::contains(words, peek(ahead).word); }
  bool at_name(std::size_t ahead = 0) const {
    return at(Token::Kind::word, ahead) || at(Token::Kind::quoted_name, ahead);
  }
  /// How far ahead the token after the `)` is, for a `(` that is `ahead`. With it no rule needs to go back.
  std::size_t after_parentheses(std::size_t ahead = 0) const;

  const Token& take();
  /// Takes the word if it is next. If not, it is remembered as something that the user may have meant.
  bool accept(std::string_view word);
  /// Takes both or neither.
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view word);
  /// Any word will do. `what` is for the message: `a column's name`.
  Name expect_name(std::string_view what);
  /// Adjacent strings are one.
  std::string expect_string();
  void expect_end();

  /// One or more of what `parse_one(reader)` reads, with commas between.
  auto comma_list(auto parse_one) {
    std::vector<decltype(parse_one(*this))> list;
    do {
      list.push_back(parse_one(*this));
    } while (accept(","));
    return list;
  }

  auto in_parentheses(auto parse) {
    expect("(");
    auto inside = parse(*this);
    expect(")");
    return inside;
  }

  auto list_in_parentheses(auto parse_one) {
    return in_parentheses([&](TokenReader&) { return comma_list(parse_one); });
  }

  /// From the token at `first` to the one last taken.
  Span span_from(std::size_t first) const;

  /// An error at the next token.
  Error error(std::string_view message) const;
  /// Throws `expected EXPECTED, found` the next token.
  [[noreturn]] void fail(std::string_view expected) const;
  /// Throws for SQL that begins at the next token, and is known but not supported.
  [[noreturn]] void refuse(std::string_view construct, std::string_view hint = {}) const;

  /// One more level of the tree, for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(TokenReader& reader);
    Nesting(const Nesting&) = delete;
    ~Nesting();

    /// All that was read at this level becomes a part of a new node, as `a + b` does in `a + b - c`.
    void wrap();

   private:
    TokenReader& reader_;
    int deepest_before_;
  };

 private:
  void match_parentheses();
  Span span_of(const Token& first, const Token& last) const;
  std::string misspelt_keyword() const;
  void check_depth(int depth) const;

  std::string_view text_;
  Span place_;
  bool in_script_;
  Dialect dialect_;
  std::vector<Token> tokens_;
  /// For each `(` the position of its `)`, or of the end.
  std::vector<std::size_t> closers_;
  std::size_t position_ = 0;
  int depth_ = 0;
  /// The depth of the deepest node under the innermost `Nesting`.
  int deepest_ = 0;
  /// The words that would have been accepted at this position, and at the one before.
  std::vector<std::string_view> tried_, tried_before_;
};

}  // namespace galley::sql
