#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace galley::tdl {

struct Token {
  enum class Kind : std::uint8_t {
    name,
    string,
    number,
    keyword,
    sql,          ///< All between `CREATE name AS` and its `;`.
    symbol,       ///< A character that joins its like to spell an operator.
    punctuation,  ///< Also `||`, which joins nothing.
    stray,        ///< A character that begins no token.
    unclosed,     ///< A string, a quoted name or a comment that runs to the end of the text.
    empty_name,
    end,
  };

  Kind kind = Kind::end;
  /// As written: a part of the text that was given to `tokenize`.
  std::string_view text;
  /// What the grammar calls a keyword (the first of its synonyms, in capitals), a symbol or punctuation. Else empty.
  std::string_view word;

  /// A name or a string without its quotes, and with doubled ones undone.
  std::string content() const;
};

/// Never fails: what is wrong becomes a token that no rule accepts. The last token, and only that, is the `end`.
std::vector<Token> tokenize(std::string_view text);

}  // namespace galley::tdl
