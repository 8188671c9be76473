#pragma once

#include "base/file.h"

namespace galley {

/// Reads what a library was built against, without loading it. It is an error unless that is this Galley.
void check_stamps(const File& library);

}  // namespace galley
