#include "functions/regex_sets.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/unicode.h"
#include "functions/java_string.h"

namespace galley {
namespace {

/// A name, and its characters in ICU's notation.
struct Property {
  std::string_view name;
  std::string_view members;
  /// What it stands for when case is ignored, if that differs.
  std::string_view caseless_members;
};

constexpr std::string_view any_case = "[[:Lowercase:][:Uppercase:][:Lt:]]";
constexpr std::string_view unicode_word = "[[:Alphabetic:][:M:][:Nd:][:Pc:][:Join_Control:]]";
constexpr std::string_view unicode_hex_digit = "[[:Nd:][:Hex_Digit:]]";

/// Names that are spelt exactly, beside those of the general categories.
constexpr auto plain_properties = std::to_array<Property>({
    {"Lu", "[:Lu:]", "[:LC:]"},
    {"Ll", "[:Ll:]", "[:LC:]"},
    {"Lt", "[:Lt:]", "[:LC:]"},
    {"LD", "[[:L:][:Nd:]]"},
    {"L1", R"([\x00-\xFF])"},
    {"all", "[:Any:]"},
    {"ASCII", R"([\x00-\x7F])"},
    {"Alnum", "[0-9A-Za-z]"},
    {"Alpha", "[A-Za-z]"},
    {"Blank", R"([\x09\x20])"},
    {"Cntrl", R"([\x00-\x1F\x7F])"},
    {"Digit", "[0-9]"},
    {"Graph", R"([\x21-\x7E])"},
    {"Lower", "[a-z]", "[A-Za-z]"},
    {"Print", R"([\x20-\x7E])"},
    {"Punct", R"([[\x21-\x7E]-[0-9A-Za-z]])"},
    {"Space", R"([\x09-\x0D\x20])"},
    {"Upper", "[A-Z]", "[A-Za-z]"},
    {"XDigit", "[0-9A-Fa-f]"},
    {"javaAlphabetic", "[:Alphabetic:]"},
    {"javaDefined", "[:^Cn:]"},
    {"javaDigit", "[:Nd:]"},
    {"javaIdentifierIgnorable", R"([\x00-\x08\x0E-\x1B\x7F-\x9F[:Cf:]])"},
    {"javaIdeographic", "[:Ideographic:]"},
    {"javaISOControl", "[:Cc:]"},
    {"javaJavaIdentifierPart", R"([\x00-\x08\x0E-\x1B\x7F-\x9F[:Cf:][:L:][:Nl:][:Sc:][:Pc:][:Nd:][:Mc:][:Mn:]])"},
    {"javaJavaIdentifierStart", "[[:L:][:Nl:][:Sc:][:Pc:]]"},
    {"javaLetter", "[:L:]"},
    {"javaLetterOrDigit", "[[:L:][:Nd:]]"},
    {"javaLowerCase", "[:Lowercase:]", any_case},
    {"javaMirrored", "[:Bidi_Mirrored:]"},
    {"javaSpaceChar", "[:Z:]"},
    {"javaTitleCase", "[:Lt:]", any_case},
    {"javaUnicodeIdentifierPart", R"([\x00-\x08\x0E-\x1B\x7F-\x9F\u2E2F[:Cf:][:ID_Continue:]])"},
    {"javaUnicodeIdentifierStart", R"([\u2E2F[:ID_Start:]])"},
    {"javaUpperCase", "[:Uppercase:]", any_case},
    {"javaWhitespace", R"([[\x09-\x0D\x1C-\x1F[:Z:]]-[\xA0\u2007\u202F]])"},
});

/// What POSIX's names mean after `Is` or under `(?U)`, in any case.
constexpr auto unicode_posix_properties = std::to_array<Property>({
    {"Alnum", "[[:Alphabetic:][:Nd:]]"},
    {"Alpha", "[:Alphabetic:]"},
    {"Blank", R"([\x09[:Zs:]])"},
    {"Cntrl", "[:Cc:]"},
    {"Digit", "[:Nd:]"},
    {"Graph", "[^[:Z:][:Cc:][:Cs:][:Cn:]]"},
    {"Lower", "[:Lowercase:]", any_case},
    {"Print", "[^[:Zl:][:Zp:][:Cc:][:Cs:][:Cn:]]"},
    {"Punct", "[:P:]"},
    {"Space", "[:White_Space:]"},
    {"Upper", "[:Uppercase:]", any_case},
    {"XDigit", unicode_hex_digit},
});

/// Names that follow `Is`, in any case.
constexpr auto binary_properties = std::to_array<Property>({
    {"Alphabetic", "[:Alphabetic:]"},
    {"Assigned", "[:^Cn:]"},
    {"Control", "[:Cc:]"},
    {"Hex_Digit", unicode_hex_digit},
    {"HexDigit", unicode_hex_digit},
    {"Ideographic", "[:Ideographic:]"},
    {"Join_Control", "[:Join_Control:]"},
    {"JoinControl", "[:Join_Control:]"},
    {"Letter", "[:L:]"},
    {"Lowercase", "[:Lowercase:]", any_case},
    {"Noncharacter_Code_Point", "[:Noncharacter_Code_Point:]"},
    {"NoncharacterCodePoint", "[:Noncharacter_Code_Point:]"},
    {"Punctuation", "[:P:]"},
    {"Titlecase", "[:Lt:]", any_case},
    {"Uppercase", "[:Uppercase:]", any_case},
    {"White_Space", "[:White_Space:]"},
    {"WhiteSpace", "[:White_Space:]"},
    {"Word", unicode_word},
});

CharacterSet parsed_set(std::string_view members) {
  UErrorCode status = U_ZERO_ERROR;
  CharacterSet set(icu::UnicodeString::fromUTF8(members), status);
  require(U_SUCCESS(status), "ICU does not know a set of characters");
  return set;
}

/// Treats the characters that came after Unicode 13 as the set treats those that are still unassigned.
CharacterSet as_of_unicode_13(CharacterSet set) {
  static const CharacterSet later = parsed_set("[:^Age=13.0:]");
  constexpr UChar32 unassigned = 0x378;
  if (set.contains(unassigned)) {
    set.addAll(later);
  } else {
    set.removeAll(later);
  }
  return set;
}

CharacterSet members_of(const Property& property, RegexFlags flags) {
  const bool caseless = flags.ignore_case && !property.caseless_members.empty();
  return as_of_unicode_13(parsed_set(caseless ? property.caseless_members : property.members));
}

std::optional<CharacterSet> named_in_any_case(std::span<const Property> table, std::string_view name,
                                              RegexFlags flags) {
  for (const Property& property : table) {
    if (equal_ignoring_case(property.name, name)) return members_of(property, flags);
  }
  return std::nullopt;
}

std::optional<CharacterSet> having_value(UProperty property, std::string_view name) {
  const std::int32_t value = u_getPropertyValueEnum(property, std::string(name).c_str());
  if (value == UCHAR_INVALID_CODE) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  CharacterSet set;
  set.applyIntPropertyValue(property, value, status);
  require(U_SUCCESS(status), "ICU does not know a property");
  return set;
}

std::optional<CharacterSet> block(std::string_view name) { return having_value(UCHAR_BLOCK, name); }

std::optional<CharacterSet> script(std::string_view name) {
  return having_value(UCHAR_SCRIPT, name).transform(as_of_unicode_13);
}

std::optional<CharacterSet> plain_property(std::string_view name, RegexFlags flags) {
  const auto found = std::ranges::find(plain_properties, name, &Property::name);
  if (found != plain_properties.end()) return members_of(*found, flags);
  // ICU also takes long names and any case, but Java only the short name as it is.
  const std::int32_t mask = u_getPropertyValueEnum(UCHAR_GENERAL_CATEGORY_MASK, std::string(name).c_str());
  const char* const short_name = u_getPropertyValueName(UCHAR_GENERAL_CATEGORY_MASK, mask, U_SHORT_PROPERTY_NAME);
  if (!short_name || name != short_name) return std::nullopt;
  return having_value(UCHAR_GENERAL_CATEGORY_MASK, name).transform(as_of_unicode_13);
}

/// A character, and the two that Java compares when it ignores case.
struct Cases {
  char32_t character;
  char32_t upper;
  char32_t folded;
};

Cases cases_of(char32_t c) { return {c, simple_upper_case(c), simple_lower_case(simple_upper_case(c))}; }

const std::vector<Cases>& characters_with_cases() {
  static const std::vector<Cases> all = [] {
    const CharacterSet cased = parsed_set("[:Changes_When_Casemapped:]");
    std::vector<Cases> list;
    for (const UChar32 c : cased.codePoints()) list.push_back(cases_of(c));
    return list;
  }();
  return all;
}

}  // namespace

CharacterSet literal_set(char32_t c, RegexFlags flags) {
  if (!flags.ignore_case || !flags.unicode_case) return range_set(c, c, flags);
  CharacterSet set(c, c);
  const Cases own = cases_of(c);
  if (own.upper == own.folded) return set;
  for (const Cases& other : characters_with_cases()) {
    if (other.folded == own.folded) set.add(other.character);
  }
  return set;
}

CharacterSet range_set(char32_t first, char32_t last, RegexFlags flags) {
  CharacterSet set(first, last);
  if (!flags.ignore_case) return set;
  const auto within = [&](char32_t c) { return c >= first && c <= last; };
  if (flags.unicode_case) {
    for (const Cases& other : characters_with_cases()) {
      if (within(other.upper) || within(other.folded)) set.add(other.character);
    }
  } else {
    for (char lower = 'a'; lower <= 'z'; ++lower) {
      if (within(lower) || within(ascii_upper(lower))) set.add(lower).add(ascii_upper(lower));
    }
  }
  return set;
}

std::optional<CharacterSet> shorthand_set(char32_t letter, RegexFlags flags) {
  const bool negated = letter >= 'A' && letter <= 'Z';
  const auto either = [&](std::string_view ascii, std::string_view unicode) {
    return flags.unicode_classes ? as_of_unicode_13(parsed_set(unicode)) : parsed_set(ascii);
  };
  CharacterSet set;
  switch (negated ? letter - 'A' + 'a' : letter) {
    case 'd':
      set = either("[0-9]", "[:Nd:]");
      break;
    case 'h':
      set = parsed_set(R"([\x09\x20\xA0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000])");
      break;
    case 's':
      set = either(R"([\x09-\x0D\x20])", "[:White_Space:]");
      break;
    case 'v':
      set = parsed_set(R"([\x0A-\x0D\x85\u2028\u2029])");
      break;
    case 'w':
      set = either("[0-9A-Z_a-z]", unicode_word);
      break;
    default:
      return std::nullopt;
  }
  if (negated) set.complement();
  return set;
}

std::optional<CharacterSet> property_set(std::string_view name, RegexFlags flags) {
  if (const std::size_t equals = name.find('='); equals != std::string_view::npos) {
    const auto key_is = [&](std::string_view brief, std::string_view full) {
      return equal_ignoring_case(name.substr(0, equals), brief) || equal_ignoring_case(name.substr(0, equals), full);
    };
    const std::string_view value = name.substr(equals + 1);
    if (key_is("sc", "script")) return script(value);
    if (key_is("blk", "block")) return block(value);
    if (key_is("gc", "general_category")) return plain_property(value, flags);
    return std::nullopt;
  }
  if (name.starts_with("In")) return block(name.substr(2));
  if (name.starts_with("Is")) {
    name.remove_prefix(2);
    return named_in_any_case(binary_properties, name, flags)
        .or_else([&] { return named_in_any_case(unicode_posix_properties, name, flags); })
        .or_else([&] { return plain_property(name, flags); })
        .or_else([&] { return script(name); });
  }
  if (flags.unicode_classes) {
    if (auto set = named_in_any_case(unicode_posix_properties, name, flags)) return set;
  }
  return plain_property(name, flags);
}

}  // namespace galley
