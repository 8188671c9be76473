#pragma once

#include <optional>

#include "optimizer/ranges_monotone.h"

// The ranges that tests of texts give.
namespace galley {

/// The texts that pass a call that means `like` or `starts_with`. Nothing unless it has a constant to start with.
std::optional<Monotone::Arguments> texts_that_pass(const Expr& test);

/// What every text starts with that TDL's LIKE matches with this pattern.
std::string prefix_of_regex(std::string_view pattern);

/// For a cast of a date or a timestamp to its text, which is how TDL sees one: those that have one of these texts.
std::optional<Monotone::Arguments> moments_with_text(const Expr& call, const ValueSet& texts);

}  // namespace galley
