#pragma once

#include "spi/source.h"

namespace galley {

/// Whether the default key of its lines is their hash without the zeros that pad Hadoop's buffer.
bool hashes_lines_unpadded(const InputAdapter& adapter);

}  // namespace galley
