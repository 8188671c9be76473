#pragma once

#include <string_view>

#include "spi/field_parser.h"

namespace galley {

/// Splits texts as `textColumnar` splits records, except that each text is one record even if it is blank or holds a
/// line break. A field's name is its position, from `0`. A text that lacks a field that is asked for is an error.
FieldParserPtr delimited_fields(std::string_view delimiter);

}  // namespace galley
