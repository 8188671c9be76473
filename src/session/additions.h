#pragma once

#include "operations/operation.h"
#include "optimizer/optimizer.h"

namespace galley {

/// What plug-ins have added. A library belongs to the process, so every session has them. They change only before the
/// first session starts.
struct Additions {
  Registry registry;
  Operations operations;
  /// With Galley's own. Nothing if they have added none.
  std::optional<Knowledge> knowledge;
};

Additions& additions();

}  // namespace galley
