#pragma once

#include <functional>
#include <string>

#include "base/source.h"
#include "spi/source.h"

namespace galley {

/// A sharded table is opened before the statements that read it, and looks its columns up on one shard. So that this is
/// one that they need, the next condition on the shard key after `creation` is guessed from the script's words, and
/// added to what the handle seeks. `variable` gives NULL for one that is not known.
void seek_shard_after(const Span& creation, SourceHandle& handle,
                      const std::function<Value(const std::string&)>& variable = {});

}  // namespace galley
