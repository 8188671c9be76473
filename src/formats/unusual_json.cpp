#include "formats/unusual_json.h"

#include <charconv>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"

namespace galley {
namespace {

constexpr std::string_view blanks = " \t\n\r";

class JsonParser {
 public:
  explicit JsonParser(std::string_view text) : text_(text) {}

  Value document() {
    skip_blanks();
    const bool is_number = peek() == '-' || is_digit(peek());
    Value result = value(0);
    // Or else 2024-01-31 would pass for 2024.
    if (is_number && !at_end() && !blanks.contains(peek())) fail("the end of the number");
    return result;
  }

 private:
  Value value(int depth) {
    skip_blanks();
    if (accept('{')) return object(nested(depth));
    if (accept('[')) return array(nested(depth));
    if (accept('"')) return Value(string());
    if (peek() == '-' || is_digit(peek())) return number();
    if (accept_word("true")) return Value(true);
    if (accept_word("false")) return Value(false);
    if (accept_word("null")) return {};
    fail("a value");
  }

  Value object(int depth) {
    Record members;
    if (!accept_token('}')) {
      do {
        if (!accept_token('"')) fail("a name in double quotes");
        const std::string name = string();
        if (!accept_token(':')) fail("':'");
        members.put(name, value(depth));
      } while (accept_token(','));
      if (!accept('}')) fail("',' or '}'");
    }
    return Value::record(Value::Tag::map, std::move(members));
  }

  Value array(int depth) {
    std::vector<Value> items;
    if (!accept_token(']')) {
      do {
        items.push_back(value(depth));
      } while (accept_token(','));
      if (!accept(']')) fail("',' or ']'");
    }
    return Value::array(std::move(items));
  }

  std::string string() {
    std::string content;
    while (!accept('"')) {
      if (static_cast<unsigned char>(peek()) < ' ') fail(at_end() ? "a closing quote" : "an escape");
      if (accept('\\')) {
        append_code_point(content, escape());
      } else {
        content += text_[at_++];
      }
    }
    return may_hold_surrogate(content) ? with_pairs_joined(content) : content;
  }

  char32_t escape() {
    if (const std::size_t place = std::string_view("\"\\/bfnrt").find(peek()); place != std::string_view::npos) {
      ++at_;
      return "\"\\/\b\f\n\r\t"[place];
    }
    if (!accept('u')) fail("one of \" \\ / b f n r t u after the backslash");
    const std::string_view digits = text_.substr(at_, 4);
    std::uint16_t unit = 0;
    const auto count = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data();
    at_ += count;
    if (count != 4) fail("a hexadecimal digit");
    return unit;
  }

  Value number() {
    const std::size_t begin = at_;
    accept('-');
    if (!accept('0')) {
      digits();
    } else if (is_digit(peek())) {
      fail("no digit after a leading zero");
    }
    const std::size_t whole_end = at_;
    if (accept('.')) digits();
    if (accept('e') || accept('E')) {
      if (!accept('+')) accept('-');
      digits();
    }
    const std::string_view spelling = text_.substr(begin, at_ - begin);
    if (at_ != whole_end) return Value(*parse_double(spelling));
    const auto whole = parse_long(spelling);
    return whole ? Value(Number::whole(*whole)) : Value(spelling);
  }

  void digits() {
    if (!is_digit(peek())) fail("a digit");
    while (is_digit(peek())) ++at_;
  }

  int nested(int depth) const {
    if (depth < max_value_depth) return depth + 1;
    throw Error(Code::limit, "the JSON {} is nested more than {} deep", shown(text_), max_value_depth);
  }

  bool at_end() const { return at_ == text_.size(); }
  char peek() const { return at_end() ? '\0' : text_[at_]; }
  void skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }

  bool accept(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  bool accept_token(char wanted) {
    skip_blanks();
    return accept(wanted);
  }

  bool accept_word(std::string_view word) {
    const std::string_view rest = text_.substr(at_);
    if (!rest.starts_with(word)) return false;
    const char next = rest.size() > word.size() ? rest[word.size()] : ' ';
    if (is_digit(next) || is_ascii_letter(next) || next == '_') return false;
    at_ += word.size();
    return true;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    std::size_t end = at_;
    if (!at_end()) next_code_point(text_, end);
    throw Error(Code::data, "{} is not valid JSON: expected {} at character {}, found {}", shown(text_), expected,
                utf16_length(text_.substr(0, at_)) + 1, at_end() ? "the end" : shown(text_.substr(at_, end - at_)));
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Value parse_unusual_json(std::string_view text) { return JsonParser(without_byte_order_mark(text)).document(); }

}  // namespace galley
