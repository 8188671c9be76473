#pragma once

#include <optional>
#include <string_view>

#include "data/text_arena.h"

namespace galley {

/// Walks a JSON text of valid UTF-8, and checks all that it passes. Numbers stay text, so that no digit is lost, and
/// may also be `NaN` or `Infinity`, as Python writes them. A fault is an `Error` without a place.
///
/// It is for files. Unlike `JsonDocument` it builds no tree, says what is wrong, and refuses what only Spark takes.
class JsonCursor {
 public:
  enum class Next { object, array, string, literal, null };

  /// Strings with escapes are put in `arena`.
  JsonCursor(std::string_view text, TextArena& arena)
      : begin_(text.data()), at_(begin_), end_(begin_ + text.size()), arena_(arena) {}

  std::size_t offset() const { return at_ - begin_; }

  /// Passes over blanks, and says whether the text ends there.
  bool at_end() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
    return at_ == end_;
  }
  void expect_end();

  /// What the next value must be, to judge by its first character.
  Next next() {
    if (at_end()) fail("a value");
    return *at_ == '"'   ? Next::string
           : *at_ == '{' ? Next::object
           : *at_ == '[' ? Next::array
           : *at_ == 'n' ? Next::null
                         : Next::literal;
  }

  // Each of these follows a `next` that has announced its sort of value.
  std::string_view take_string();
  /// `visit(key)` takes the value.
  void take_object(auto visit) {
    take_list('}', [&] { visit(take_key()); });
  }
  /// `visit()` takes the element.
  void take_array(auto visit) { take_list(']', visit); }

  /// Any value, as it is spelt.
  std::string_view take_value();

  /// Any value, and gives the nearest Double if it is a number of JSON's own.
  std::optional<double> take_double();

  /// Enters the object that was announced, and stops at the value of the member. False if it has passed the object.
  bool seek_member(std::string_view wanted);
  /// The string that the announced object has under this key. The cursor stays where it is.
  std::optional<std::string_view> peek_string(std::string_view key);

  static bool is_blank(char c) { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); }

 private:
  bool take(char c) {
    if (at_end() || *at_ != c) return false;
    ++at_;
    return true;
  }

  std::string_view take_key() {
    if (at_end() || *at_ != '"') fail("a key in double quotes");
    const std::string_view key = take_string();
    if (!take(':')) fail("':'");
    return key;
  }

  void take_list(char close, auto take_item) {
    enter();
    if (!take(close)) {
      do {
        take_item();
      } while (take(','));
      if (!take(close)) fail(close == '}' ? "',' or '}'" : "',' or ']'");
    }
    --depth_;
  }

  void enter();
  void take_literal();
  void skip_plain_characters();
  char32_t take_escape();
  char32_t take_hex_unit();
  [[noreturn]] void fail(std::string_view expected) const;

  const char* begin_;
  const char* at_;
  const char* end_;
  TextArena& arena_;
  int depth_ = 0;
};

}  // namespace galley
