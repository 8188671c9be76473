#pragma once

#include <string_view>

#include "data/value.h"

namespace galley {

/// The first JSON value of a text, with objects as Maps, or an error that says where it goes wrong.
///
/// It is for the texts that simdjson declines although TDL reads them: those with more after the value, a number beyond
/// 64 bits, half of a surrogate pair, or very deep nesting. `JsonCursor` would refuse the half, and take `NaN`.
Value parse_unusual_json(std::string_view text);

}  // namespace galley
