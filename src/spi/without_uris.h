#pragma once

namespace galley {

/// A further base for a `Source` whose splits are no files or the like. BY SOURCE then keys records by their own hash.
struct HasNoUris {};

}  // namespace galley
