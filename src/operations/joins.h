#pragma once

#include "operations/stream.h"

namespace galley {

/// TDL's JOIN of two or more streams by their keys, folded from the left. `kind` is not an anti join.
Stream join(op::Join::Kind kind, std::vector<Stream> members);

/// The pairs of `kept` whose key is in none of the others.
Stream anti_join(Stream kept, const std::vector<Stream>& others);

}  // namespace galley
