#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What Java's String does with UTF-16 units and letter case, done on UTF-8.
namespace galley {

/// `string_view::find`, in linear time whatever the part.
std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0);

/// The text with each character above U+FFFF as its two halves, so that comparing bytes compares units.
std::string with_pairs_split(std::string_view text);

/// The units from `from` up to `to`, which must be in order and within the text. The result points into the text,
/// or into `scratch` if a pair had to be cut.
std::string_view utf16_slice(std::string_view text, std::size_t from, std::size_t to, std::string& scratch);

/// Full case mapping without language rules, as of Unicode 13.
void append_upper_case(std::string& out, std::string_view text);
void append_lower_case(std::string& out, std::string_view text);

/// The mappings to a single character, as of Unicode 13.
char32_t simple_upper_case(char32_t c);
char32_t simple_lower_case(char32_t c);
char32_t simple_title_case(char32_t c);

enum class CharacterCategory { upper_case, lower_case, digit, other };
CharacterCategory category_of(char32_t c);

/// Makes a text that was put together from pieces fit to be a value: within the size limit, with its pairs joined.
void finish_text(std::string& text);

/// Past `max_text_bytes` it is an error.
void check_text_size(std::size_t bytes);

}  // namespace galley
