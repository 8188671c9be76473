#pragma once

#include "translate/forms.h"
#include "translate/regex.h"

// What the operators and the functions that take a pattern share. All their operands are STRINGs.
namespace galley::translate {

/// Whether the pattern matches anywhere in the text.
Value has_match(Context& context, const Value& text, const Value& pattern, regex::Flags flags);

/// The letters of Java's `(?...)` for the flags.
Value java_flags(regex::Flags flags);

/// Has Spark convert the commonest differences in a pattern that is no constant, and warns of the others.
Value converted_by_spark(Context& context, const Value& pattern, const Value& java_flags);

/// The text, if it is a constant on which `regex::find` can run the pattern. A malformed one is else refused.
const std::string* runnable_text(const Context& context, const Value& text, const regex::Pattern& pattern);

}  // namespace galley::translate
