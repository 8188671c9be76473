#pragma once

#include "spi/field_parser.h"

namespace galley {

/// JSON documents, whose fields are named by their paths.
FieldParserPtr json_fields();

}  // namespace galley
