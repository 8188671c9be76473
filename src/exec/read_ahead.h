#pragma once

#include "spi/source.h"

namespace galley {

/// The same batches and the same error, but another thread reads a few ahead.
std::unique_ptr<BatchReader> read_ahead(std::unique_ptr<BatchReader> reader);

}  // namespace galley
