#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.h"

namespace galley::sql {

struct Token {
  enum class Kind : std::uint8_t {
    word,  ///< A keyword or a name: only its place tells which.
    quoted_name,
    string,
    binary,
    number,
    parameter,
    symbol,
    mistake,  ///< No rule accepts it. Its `text` says what is wrong.
    end,      ///< A semicolon, or the end of the text.
  };

  Kind kind = Kind::end;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// What it stands for: without quotes and escapes, and for a number in upper case.
  std::string text;
  /// A word in upper case, or a symbol in the first of its spellings. Else empty.
  std::string word;
};

/// The statement that starts at `offset`. It never fails. The last token, and only that, is the `end`.
std::vector<Token> tokenize(std::string_view text, std::size_t offset, const Dialect& dialect);

/// Whether the character can be in a name without quotes.
bool is_word_character(char c);

/// Of the variable that the text begins with, else 0.
std::size_t variable_length(std::string_view text);

}  // namespace galley::sql
