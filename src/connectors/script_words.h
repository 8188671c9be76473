#pragma once

#include <set>
#include <string>

#include "base/source.h"

namespace galley {

using Words = std::set<std::string, std::less<>>;

/// In lower case. They are found once for a script, and last until this thread asks about another.
const Words& words_of(const std::shared_ptr<const SourceText>& script);

}  // namespace galley
