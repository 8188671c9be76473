#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "functions/regex_sets.h"

namespace galley {

/// Reads the parts of a Java regex that stand for one character: literals, escapes and classes.
class RegexReader {
 public:
  /// What `peek` gives after the last character.
  static constexpr char32_t end = 0x110000;

  RegexReader(std::string_view pattern, RegexFlags initial_flags);

  /// The next character. One between `\Q` and `\E` equals no character of the syntax.
  char32_t peek();
  char32_t take();
  bool accept(char32_t wanted);
  /// The character after a backslash that comes next, or `end`.
  char32_t peek_escaped();
  void skip_escape() { at_ += 2; }
  std::optional<unsigned> accept_digit(unsigned base);

  /// A literal, an escape or a class. `depth` counts the groups and classes around it.
  CharacterSet read_set(int depth);

  void check_depth(int depth) const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Those in force at the place that has been reached.
  RegexFlags flags;

 private:
  char32_t raw(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : end; }
  CharacterSet read_class(int depth);
  CharacterSet read_class_member(int depth);
  std::optional<CharacterSet> accept_escaped_set();
  char32_t read_character();
  char32_t read_octal();
  char32_t read_hex(int digits);
  char32_t read_braced_hex();
  char32_t read_utf16();
  char32_t read_named_character();
  std::string read_up_to_brace();

  std::string_view pattern_;
  std::u32string text_;
  std::size_t at_ = 0;
};

}  // namespace galley
