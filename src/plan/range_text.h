#pragma once

#include <string>

#include "spi/source.h"

namespace galley {

/// As a condition on the field: `100 < k < 86400 OR k IS NULL`. A long list is cut short.
std::string range_text(const Field& field, const ValueSet& values);

}  // namespace galley
