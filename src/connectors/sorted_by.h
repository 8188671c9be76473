#pragma once

#include <span>
#include <vector>

#include "spi/source.h"

// The option `sorted_by` of the inputs that SQL reads: 'a, b DESC NULLS LAST'.
namespace galley {

OptionSpec sorted_by_option();

/// For `SourceMetadata::order`. Empty without the option. A name that is none of the fields is an error.
std::vector<SortedField> declared_order(const Options& options, std::span<const Field> fields);

}  // namespace galley
