#pragma once

#include "session/lineage.h"
#include "session/session.h"
#include "spi/registry.h"

namespace galley {

/// What a session holds at one moment. It shares nothing that a script can change, so any thread may read it meanwhile.
struct Inventory {
  explicit Inventory(Session& session);

  /// In the order of their creation.
  std::vector<std::string> data_set_names;
  Catalog<Value> data_sets, variables, options, functions, transforms, procedures;
  Catalog<History> histories;
};

Value description_of_data_set(Session& session, const std::string& name);

}  // namespace galley
