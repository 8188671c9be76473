#include "functions/java_string.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value.h"

namespace galley {
namespace {

/// Java 17's. Later versions gave partners to letters that had none, which would change results.
constexpr int unicode_version = 13;

bool is_too_recent(char32_t c) {
  if (c < 0x1C00) return false;  // No letter with a case has been added this low since.
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> age{};
  u_charAge(static_cast<UChar32>(c), age.data());
  return age[0] > unicode_version;
}

char32_t unless_too_recent(char32_t c, char32_t mapped) {
  return mapped == c || is_too_recent(c) || is_too_recent(mapped) ? c : mapped;
}

/// True for at least the characters whose upper case is several.
bool may_expand(char32_t c, char32_t simple_upper) {
  const bool greek_extended = c >= 0x1F00 && c < 0x2000;
  return greek_extended || (simple_upper == c && u_islower(c) && static_cast<char32_t>(u_toupper(c)) == c);
}

/// Moves one character on or back from `offset` and returns it, or 0 at the text's end.
char32_t step(std::string_view text, std::size_t& offset, bool forward) {
  if (offset == (forward ? text.size() : 0)) return 0;
  if (forward) return next_code_point(text, offset);
  --offset;
  while (offset > 0 && is_continuation(text[offset])) --offset;
  std::size_t start = offset;
  return next_code_point(text, start);
}

bool is_word_letter(char32_t c) { return u_isalpha(c) && !u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC); }

/// Whether Java lets a word go on across `c`, as in `it's`, `well-known` and `1,000`.
bool joins(char32_t before, char32_t c, char32_t after) {
  const bool anywhere = c == '"' || c == '\'' || c == '.';
  if (u_isdigit(before) && u_isdigit(after)) return anywhere || c == ',';
  const bool hyphen = (U_GET_GC_MASK(c) & (U_GC_PD_MASK | U_GC_PC_MASK)) != 0 || c == U'\u2027';
  return is_word_letter(before) && is_word_letter(after) && (anywhere || hyphen);
}

/// Whether the word has a cased letter on one side of the letter that ends or starts at `offset`.
bool word_has_cased_letter(std::string_view text, std::size_t offset, bool forward) {
  for (char32_t last = U'Σ';;) {
    const char32_t c = step(text, offset, forward);
    if (u_hasBinaryProperty(c, UCHAR_CASED)) return true;
    if ((U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_CF_MASK)) != 0) continue;
    std::size_t beyond = offset;
    if (!is_word_letter(c) && !u_isdigit(c) && !joins(last, c, step(text, beyond, forward))) return false;
    last = c;
  }
}

constexpr std::size_t block_size = 16;
using Block [[gnu::vector_size(block_size)]] = char;

Block block_at(const char* bytes) {
  Block block;
  std::memcpy(&block, bytes, block_size);
  return block;
}

/// Compares the part's first and last byte at a block of places at once, and the rest only where both agree.
/// There is room for at least one block from `from` on.
std::size_t find_by_blocks(std::string_view text, std::string_view part, std::size_t from) {
  const std::size_t last_block = text.size() - (part.size() - 1) - block_size;
  for (std::size_t at = from;; at = std::min(at + block_size, last_block)) {
    const char* const bytes = text.data() + at;
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>((block_at(bytes) == part.front()) &
                                                                    (block_at(bytes + part.size() - 1) == part.back()));
    for (std::size_t half = 0; half < 2 && (halves[0] | halves[1]) != 0; ++half) {
      for (std::uint64_t hits = halves[half] & 0x0101010101010101; hits != 0; hits &= hits - 1) {
        const std::size_t offset = 8 * half + std::countr_zero(hits) / 8;
        if (std::memcmp(bytes + offset, part.data(), part.size()) == 0) return at + offset;
      }
    }
    if (at == last_block) return std::string_view::npos;
  }
}

}  // namespace

std::size_t find_text(std::string_view text, std::string_view part, std::size_t from) {
  constexpr std::size_t longest_plain_search = 16;
  if (part.empty() || from >= text.size()) return text.find(part, from);
  if (part.size() <= longest_plain_search) {
    const bool by_blocks = std::endian::native == std::endian::little && part.size() > 1 &&
                           text.size() - from >= part.size() - 1 + block_size;
    return by_blocks ? find_by_blocks(text, part, from) : text.find(part, from);
  }
  const void* const found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

std::string with_pairs_split(std::string_view text) {
  std::string split;
  for (const char16_t unit : to_utf16(text)) append_code_point(split, unit);
  return split;
}

std::string_view utf16_slice(std::string_view text, std::size_t from, std::size_t to, std::string& scratch) {
  std::size_t offset = 0;
  std::size_t units = 0;
  const auto reach = [&](std::size_t wanted) {
    while (units < wanted) units += next_code_point(text, offset) >= 0x10000 ? 2 : 1;
    return units == wanted;
  };
  if (reach(from)) {
    const std::size_t begin = offset;
    if (reach(to)) return text.substr(begin, offset - begin);
  }
  reach(to);
  scratch = from_utf16(to_utf16(text.substr(0, offset)).substr(from, to - from));
  return scratch;
}

char32_t simple_upper_case(char32_t c) { return unless_too_recent(c, u_toupper(c)); }
char32_t simple_lower_case(char32_t c) { return unless_too_recent(c, u_tolower(c)); }
char32_t simple_title_case(char32_t c) { return unless_too_recent(c, u_totitle(c)); }

CharacterCategory category_of(char32_t c) {
  using enum CharacterCategory;
  const auto category = u_charType(c);
  if (category == U_UPPERCASE_LETTER) return upper_case;
  if (category == U_LOWERCASE_LETTER) return lower_case;
  return category == U_DECIMAL_DIGIT_NUMBER ? digit : other;
}

void append_upper_case(std::string& out, std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    if (static_cast<unsigned char>(text[offset]) < 0x80) {
      out += ascii_upper(text[offset++]);
      continue;
    }
    const char32_t c = next_code_point(text, offset);
    const char32_t upper = simple_upper_case(c);
    if (may_expand(c, upper)) {
      icu::UnicodeString(static_cast<UChar32>(c)).toUpper(icu::Locale::getRoot()).toUTF8String(out);
    } else {
      append_code_point(out, upper);
    }
  }
}

void append_lower_case(std::string& out, std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    if (static_cast<unsigned char>(text[offset]) < 0x80) {
      out += ascii_lower(text[offset++]);
      continue;
    }
    const std::size_t start = offset;
    const char32_t c = next_code_point(text, offset);
    if (c == U'İ') {
      out += "i\u0307";
    } else if (c == U'Σ' && word_has_cased_letter(text, start, false) && !word_has_cased_letter(text, offset, true)) {
      out += "ς";
    } else {
      append_code_point(out, simple_lower_case(c));
    }
  }
}

void finish_text(std::string& text) {
  check_text_size(text.size());
  if (may_hold_surrogate(text)) text = with_pairs_joined(text);
}

void check_text_size(std::size_t bytes) {
  if (bytes > max_text_bytes) throw Error(Code::limit, "a text is longer than {} bytes", max_text_bytes);
}

}  // namespace galley
