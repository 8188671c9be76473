#pragma once

#include <unicode/uniset.h>

#include <optional>
#include <string_view>

#include "functions/regex_syntax.h"

// The characters that the parts of a Java regex stand for, as of Java 17 and its Unicode 13.
namespace galley {

using CharacterSet = icu::UnicodeSet;

/// A literal character, with its other cases if the flags ask for them.
CharacterSet literal_set(char32_t c, RegexFlags flags);

/// `first-last` in a class, likewise.
CharacterSet range_set(char32_t first, char32_t last, RegexFlags flags);

/// `\d`, `\h`, `\s`, `\v`, `\w` and their capitals. Nothing for any other letter.
std::optional<CharacterSet> shorthand_set(char32_t letter, RegexFlags flags);

/// `\p{name}`. Nothing if Java does not know the name.
std::optional<CharacterSet> property_set(std::string_view name, RegexFlags flags);

}  // namespace galley
