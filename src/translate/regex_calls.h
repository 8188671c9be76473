#pragma once

#include "translate/function.h"
#include "translate/longest_match.h"
#include "translate/matching.h"

// What the rewrites of the regexp functions share. Each call has the text first, and the pattern second.
namespace galley::translate {

/// Keeps an empty match from cutting a character of two UTF-16 units in half.
inline constexpr std::string_view not_within_character = R"((?![\uDC00-\uDFFF]))";

/// Nothing if no such pattern is found, or if Spark cannot be given the text.
std::optional<regex::Longest> longest_for(const Call& call, const regex::Pattern& pattern, bool needs_groups);
/// For a pattern that is no constant.
Value longest_assumed(const Call& call, const Value& java_flags);
/// The text as a constant that `regex::find` takes. The call is refused if it is none.
const std::string& text_to_run(const Call& call, const regex::Pattern& pattern);

Value regexp_replace(Call& call);

}  // namespace galley::translate
