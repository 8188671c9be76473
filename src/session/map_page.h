#pragma once

#include <span>
#include <string>

#include "exec/engine.h"
#include "operations/stream.h"

namespace galley {

/// A page of HTML that needs nothing else, and draws a sample of each stream's geometries as a layer.
std::string map_page(std::span<const Stream> streams, Engine& engine);

}  // namespace galley
