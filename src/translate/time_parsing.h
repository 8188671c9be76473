#pragma once

#include "translate/forms.h"

// How Impala reads a text as a time when it is given no pattern.
namespace galley::translate {

/// NULL for a text that is none.
Value parse_timestamp(Context& context, const Value& text);
/// The same, but a bare `HH:mm:ss` will do. Only the time of day of the result has a meaning.
Value parse_time_of_day(Context& context, const Value& text);
/// A text that is none is an error.
Value parse_date(Context& context, const Value& text);

}  // namespace galley::translate
