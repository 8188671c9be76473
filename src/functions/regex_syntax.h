#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

// Java's regex syntax, translated to PCRE2's. The two give different meanings to flags, classes and anchors, so the
// translation spells all of those out and leaves PCRE2 only the search.
namespace galley {

/// The most bytes of a regex, and of its translation, in which one Unicode property takes thousands.
inline constexpr std::size_t max_regex_bytes = 1 << 16;
inline constexpr std::size_t max_translated_regex_bytes = 1 << 22;
/// How deep groups and classes may nest.
inline constexpr int max_regex_depth = 200;

struct RegexFlags {
  bool ignore_case = false;      ///< `i`
  bool unix_lines = false;       ///< `d`
  bool multiline = false;        ///< `m`
  bool dot_all = false;          ///< `s`
  bool unicode_case = false;     ///< `u`
  bool comments = false;         ///< `x`
  bool unicode_classes = false;  ///< `U`
};

/// Where the last match, whose end `\G` stands for, ended.
enum class LastMatch { at_search_start, one_character_earlier };

struct TranslatedRegex {
  std::string pattern;
  std::size_t group_count = 0;
  std::map<std::string, std::size_t, std::less<>> group_numbers;
  bool refers_to_last_match = false;
};

/// A pattern that Java refuses is an error.
TranslatedRegex translate_regex(std::string_view pattern, RegexFlags flags, LastMatch last_match);

}  // namespace galley
