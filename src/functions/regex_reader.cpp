#include "functions/regex_reader.h"

#include <unicode/uchar.h>
#include <unicode/utf16.h>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// Set in the characters between `\Q` and `\E`.
constexpr char32_t quoted = 1 << 24;

std::u32string with_quotes_marked(std::string_view pattern) {
  std::u32string text;
  bool quoting = false;
  for (std::size_t offset = 0; offset < pattern.size();) {
    if (pattern.substr(offset).starts_with(quoting ? "\\E" : "\\Q")) {
      quoting = !quoting;
      offset += 2;
      continue;
    }
    const char32_t c = next_code_point(pattern, offset);
    text += quoting ? c | quoted : c;
    if (!quoting && c == '\\' && offset < pattern.size()) text += next_code_point(pattern, offset);
  }
  return text;
}

bool ends_comment(char32_t c, RegexFlags flags) {
  if (c == RegexReader::end || c == '\n') return true;
  return !flags.unix_lines && (c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029);
}

}  // namespace

RegexReader::RegexReader(std::string_view pattern, RegexFlags initial_flags) : flags(initial_flags), pattern_(pattern) {
  if (pattern.size() > max_regex_bytes) {
    throw Error(Code::limit, "the regex {} is longer than {} bytes", shown(pattern), max_regex_bytes);
  }
  text_ = with_quotes_marked(pattern);
}

char32_t RegexReader::peek() {
  while (flags.comments) {
    if (raw() == '#') {
      while (!ends_comment(raw(), flags)) ++at_;
    } else if (raw() == ' ' || (raw() >= '\t' && raw() <= '\r')) {
      ++at_;
    } else {
      break;
    }
  }
  return raw();
}

char32_t RegexReader::take() {
  const char32_t c = peek();
  if (c == end) fail("it ends too soon");
  ++at_;
  return c;
}

bool RegexReader::accept(char32_t wanted) {
  if (peek() != wanted) return false;
  ++at_;
  return true;
}

char32_t RegexReader::peek_escaped() { return peek() == '\\' ? raw(1) : end; }

std::optional<unsigned> RegexReader::accept_digit(unsigned base) {
  const char32_t c = peek();
  const int digit = c < 0x80 ? u_digit(c, static_cast<std::int8_t>(base)) : -1;
  if (digit < 0) return std::nullopt;
  ++at_;
  return digit;
}

void RegexReader::check_depth(int depth) const {
  if (depth <= max_regex_depth) return;
  throw Error(Code::limit, "the regex {} nests deeper than {} levels", shown(pattern_), max_regex_depth);
}

void RegexReader::fail(std::string_view cause) const {
  throw Error(Code::data, "invalid regex {}: {}", shown(pattern_), cause);
}

CharacterSet RegexReader::read_set(int depth) {
  if (accept('[')) return read_class(depth + 1);
  if (auto set = accept_escaped_set()) return *set;
  return literal_set(read_character(), flags);
}

// A class is an intersection of unions, and `^` negates all of it.
CharacterSet RegexReader::read_class(int depth) {
  check_depth(depth);
  const bool negated = raw() == '^' && accept('^');
  std::optional<CharacterSet> common;
  std::optional<CharacterSet> operand;
  const auto end_operand = [&] {
    if (operand) common = common ? common->retainAll(*operand) : *operand;
    operand.reset();
  };
  // A bracket that comes first is a member.
  for (bool first = true; first || !accept(']'); first = false) {
    if (peek() == end) fail("a [ is not closed");
    if (raw() == '&' && raw(1) == '&') {
      at_ += 2;
      // What Java makes of these depends on the order of the members before them, or it crashes.
      if (peek() == '&' || peek() == ']') fail("&& needs a class after it");
      end_operand();
    } else {
      if (!operand) operand.emplace();
      operand->addAll(read_class_member(depth));
    }
  }
  end_operand();
  if (negated) common->complement();
  return *common;
}

CharacterSet RegexReader::read_class_member(int depth) {
  if (accept('[')) return read_class(depth + 1);
  const bool from_vertical_tab = peek_escaped() == 'v' && raw(2) == '-';
  if (!from_vertical_tab) {
    if (auto set = accept_escaped_set()) return *set;
  }
  const char32_t first = read_character();
  if (peek() != '-' || raw(1) == '[' || raw(1) == ']') return literal_set(first, flags);
  ++at_;
  const char32_t last = read_character();
  if (last < first) fail("a range runs backwards");
  return range_set(first, last, flags);
}

std::optional<CharacterSet> RegexReader::accept_escaped_set() {
  const char32_t letter = peek_escaped();
  if (letter != 'p' && letter != 'P') {
    auto set = shorthand_set(letter, flags);
    if (set) skip_escape();
    return set;
  }
  skip_escape();
  std::string name;
  if (accept('{')) {
    name = read_up_to_brace();
  } else {
    append_code_point(name, take() & ~quoted);
  }
  auto set = property_set(name, flags);
  if (!set) fail(formatted("there is no character property {}", shown(name)));
  if (letter == 'P') set->complement();
  return set;
}

char32_t RegexReader::read_character() {
  if (!accept('\\')) return take() & ~quoted;
  const char32_t c = raw();
  if (c == end) fail("it ends with a backslash");
  ++at_;
  constexpr std::u32string_view control_letters = U"aefnrtv";
  constexpr std::u32string_view controls = U"\a\x1B\f\n\r\t\v";
  if (const std::size_t place = control_letters.find(c); place != std::u32string_view::npos) return controls[place];
  switch (c) {
    case '0':
      return read_octal();
    case 'c':
      return (take() & ~quoted) ^ 0x40;
    case 'N':
      return read_named_character();
    case 'u':
      return read_utf16();
    case 'x':
      return accept('{') ? read_braced_hex() : read_hex(2);
    default:
      if (c < 0x80 && u_isalnum(c)) fail(formatted("\\{} has no meaning here", static_cast<char>(c)));
      return c & ~quoted;
  }
}

char32_t RegexReader::read_octal() {
  auto digit = accept_digit(8);
  if (!digit) fail("\\0 needs an octal digit");
  char32_t value = *digit;
  for (int more = value <= 3 ? 2 : 1; more > 0; --more) {
    digit = accept_digit(8);
    if (!digit) break;
    value = value * 8 + *digit;
  }
  return value;
}

char32_t RegexReader::read_hex(int digits) {
  char32_t value = 0;
  for (int i = 0; i < digits; ++i) {
    const auto digit = accept_digit(16);
    if (!digit) fail("an escape lacks a hexadecimal digit");
    value = value * 16 + *digit;
  }
  return value;
}

char32_t RegexReader::read_braced_hex() {
  char32_t value = read_hex(1);
  while (!accept('}')) {
    value = value * 16 + read_hex(1);
    if (value >= end) fail("a code point is above U+10FFFF");
  }
  return value;
}

char32_t RegexReader::read_utf16() {
  const char32_t first = read_hex(4);
  if (!U16_IS_LEAD(first) || peek_escaped() != 'u') return first;
  const std::size_t after_first = at_;
  skip_escape();
  const char32_t second = read_hex(4);
  if (U16_IS_TRAIL(second)) return U16_GET_SUPPLEMENTARY(first, second);
  at_ = after_first;
  return first;
}

char32_t RegexReader::read_named_character() {
  if (!accept('{')) fail("\\N needs a name in braces");
  const std::string name(trimmed(read_up_to_brace()));
  UErrorCode status = U_ZERO_ERROR;
  const UChar32 c = u_charFromName(U_UNICODE_CHAR_NAME, name.c_str(), &status);
  if (U_FAILURE(status)) fail(formatted("there is no character named {}", shown(name)));
  return c;
}

std::string RegexReader::read_up_to_brace() {
  std::string name;
  for (; raw() != '}'; ++at_) {
    if (raw() == end) fail("a { is not closed");
    append_code_point(name, raw() & ~quoted);
  }
  ++at_;
  return name;
}

}  // namespace galley
