#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/vector.h"

// Vectors as one record batch of Arrow's IPC format, compressed with LZ4. The schema is left out, as the kinds say it.
namespace galley {

/// Equal vectors give equal bytes. None is of origins.
void append_arrow_batch(std::string& out, std::span<const Vector> vectors, std::size_t rows);

/// Those at `places`, in that order, of vectors of these kinds.
std::vector<Vector> read_arrow_batch(std::string_view bytes, std::span<const Kind> kinds,
                                     std::span<const std::size_t> places);

}  // namespace galley
