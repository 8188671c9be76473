#include "connectors/glob.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// The next code point. A file's name need not be UTF-8, and a stray byte must not swallow its neighbours.
char32_t next_character(std::string_view text, std::size_t& offset) {
  constexpr char32_t beyond_unicode = 0x110000;
  const auto lead = static_cast<unsigned char>(text[offset]);
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0x80 || find_invalid_utf8(text.substr(offset, length)) != 0) return next_code_point(text, offset);
  ++offset;
  return beyond_unicode + lead;
}

char32_t next_unescaped(std::string_view pattern, std::size_t& offset) {
  if (pattern[offset] == '\\' && offset + 1 < pattern.size()) ++offset;
  return next_character(pattern, offset);
}

bool skip(std::string_view pattern, std::size_t& offset, char wanted) {
  const bool found = offset < pattern.size() && pattern[offset] == wanted;
  offset += found;
  return found;
}

Error unclosed(char bracket, std::string_view pattern) {
  return Error(Code::script, "the pattern {} has an unclosed {}", shown(pattern), bracket)
      .hint(formatted("\\{} stands for the character itself", bracket));
}

}  // namespace

Glob::Glob(std::string_view pattern) {
  using enum Step::Takes;
  struct Alternatives {
    std::uint32_t fork;
    Places ends;
  };
  std::vector<Alternatives> open;
  for (std::size_t offset = 0; offset < pattern.size();) {
    const auto here = static_cast<std::uint32_t>(steps_.size());
    if (skip(pattern, offset, '*')) {
      steps_.push_back({.takes = skip(pattern, offset, '*') ? anything : rest_of_name, .jumps = {here + 1}});
    } else if (skip(pattern, offset, '?')) {
      steps_.push_back({.takes = one_not_of});
    } else if (skip(pattern, offset, '[')) {
      steps_.push_back(parse_set(pattern, offset));
    } else if (skip(pattern, offset, '{')) {
      open.push_back({.fork = here});
      steps_.push_back({.jumps = {here + 1}});
    } else if (!open.empty() && skip(pattern, offset, ',')) {
      open.back().ends.push_back(here);
      steps_[open.back().fork].jumps.push_back(here + 1);
      steps_.emplace_back();
    } else if (!open.empty() && skip(pattern, offset, '}')) {
      for (const std::uint32_t end : open.back().ends) steps_[end].jumps.push_back(here);
      open.pop_back();
    } else {
      const char32_t character = next_unescaped(pattern, offset);
      steps_.push_back({.takes = literal, .ranges = {{character, character}}});
    }
  }
  if (!open.empty()) throw unclosed('{', pattern);
  steps_.emplace_back();
}

Glob::Step Glob::parse_set(std::string_view pattern, std::size_t& offset) {
  Step set{.takes = skip(pattern, offset, '!') ? Step::Takes::one_not_of : Step::Takes::one_of};
  do {
    if (offset == pattern.size()) throw unclosed('[', pattern);
    const char32_t first = next_unescaped(pattern, offset);
    const bool is_range = offset + 1 < pattern.size() && pattern[offset + 1] != ']' && skip(pattern, offset, '-');
    const char32_t last = is_range ? next_unescaped(pattern, offset) : first;
    if (last < first) throw Error(Code::script, "the pattern {} has a range that runs backwards", shown(pattern));
    set.ranges.emplace_back(first, last);
  } while (!skip(pattern, offset, ']'));
  return set;
}

Glob::Places Glob::settled(Places pending) const {
  Places places;
  std::vector<bool> seen(steps_.size());
  while (!pending.empty()) {
    const std::uint32_t place = pending.back();
    pending.pop_back();
    if (seen[place]) continue;
    seen[place] = true;
    places.push_back(place);
    pending.append_range(steps_[place].jumps);
  }
  return places;
}

Glob::Places Glob::after_character(const Places& places, char32_t character, Wildcards wildcards) const {
  using enum Step::Takes;
  Places next;
  for (const std::uint32_t place : places) {
    const Step& step = steps_[place];
    if (step.takes != literal && (wildcards == Wildcards::off || (character == '/' && step.takes != anything)))
      continue;
    const bool listed = std::ranges::any_of(
        step.ranges, [&](const auto& range) { return range.first <= character && character <= range.second; });
    if (step.takes == rest_of_name || step.takes == anything) {
      next.push_back(place);
    } else if (listed != (step.takes == one_not_of)) {
      next.push_back(place + 1);
    }
  }
  return settled(std::move(next));
}

Glob::Places Glob::after(Places places, std::string_view text, Wildcards wildcards) const {
  for (std::size_t offset = 0; offset < text.size() && !places.empty();) {
    places = after_character(places, next_character(text, offset), wildcards);
  }
  return places;
}

bool Glob::is_match(const Places& places) const { return std::ranges::contains(places, steps_.size() - 1); }

bool Glob::matches_start_of(Places places, std::string_view text) const {
  for (std::size_t offset = 0; offset < text.size() && !places.empty();) {
    places = after_character(places, next_character(text, offset), Wildcards::on);
    if (is_match(places)) return true;
  }
  return false;
}

std::vector<std::string_view> split_patterns(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t begin = 0;
  std::size_t depth = 0;
  bool in_set = false;
  for (std::size_t offset = 0; offset < list.size(); ++offset) {
    const char c = list[offset];
    if (c == '\\') {
      ++offset;
    } else if (c == ',' && depth == 0) {
      items.push_back(list.substr(begin, offset - begin));
      begin = offset + 1;
    } else if (c == '[' || c == ']') {
      in_set = c == '[';
    } else if (c == '{' && !in_set) {
      ++depth;
    } else if (c == '}' && !in_set && depth > 0) {
      --depth;
    }
  }
  items.push_back(list.substr(begin));
  return items;
}

PatternParts cut_at_wildcard(std::string_view pattern) {
  std::string fixed;
  std::size_t name_in_fixed = 0;
  std::size_t name_in_pattern = 0;
  for (std::size_t offset = 0; offset < pattern.size(); ++offset) {
    if (std::string_view("*?[{").contains(pattern[offset])) {
      return {fixed.substr(0, name_in_fixed), pattern.substr(name_in_pattern)};
    }
    if (pattern[offset] == '\\' && offset + 1 < pattern.size()) ++offset;
    fixed += pattern[offset];
    if (pattern[offset] == '/') {
      name_in_fixed = fixed.size();
      name_in_pattern = offset + 1;
    }
  }
  return {.fixed = std::move(fixed)};
}

}  // namespace galley
