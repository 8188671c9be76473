#pragma once

#include "connectors/folder_tree.h"
#include "spi/sink.h"

namespace galley {

/// What a commit takes out of a folder, by absolute paths.
struct ReplacedParts {
  Paths parts;
  /// Folders named `column=value` that lose all that they hold, and get nothing.
  Paths emptied;

  Paths all() const;
};

/// `written` has the folders below `folder` that get new parts and those on the way to them, each as `/day=1`.
ReplacedParts find_replaced_parts(const std::string& folder, const Destination& destination, const Paths& written);

}  // namespace galley
