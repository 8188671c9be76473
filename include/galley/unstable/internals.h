#pragma once

#include <version>

#ifndef __cpp_lib_ranges_contains
#error "galley/unstable/ needs C++23 and a recent libstdc++: use the compiler that built Galley"
#endif

#include "galley/detail/internals_version.h"
#include "galley/plugin.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/sql_values.h"
#include "operations/storage.h"
#include "optimizer/optimizer.h"
#include "plan/extension.h"
#include "spi/function_wire.h"
#include "spi/scalar.h"

// Galley's own plans, rules and registry. Nothing here is promised: any version may change any of it, and a library
// that includes this is loaded only by a Galley that was built from the same headers. It needs C++23.
namespace galley::unstable {

GALLEY_STAMP internals_stamp[] = "internals " GALLEY_INTERNALS_DIGEST;

/// The planners ask a plug-in's rules, costs and metadata before their own.
class Internals {
 public:
  /// A transform or an operation that extends the plan itself, maybe with an `ExtensionNode`.
  virtual void add_operation(Operation operation) = 0;

  virtual void add_rule(Rule rule) = 0;
  virtual void add_exploration(Exploration exploration) = 0;
  virtual void add_implementation(Implementation implementation) = 0;
  virtual void add_cost_model(CostModel model) = 0;
  virtual void add_metadata(std::shared_ptr<const MetadataProvider> provider) = 0;

  // For what the stable headers cannot say: nested types, overloads, ordered scans, partial aggregates.
  virtual void add_sql_function(SqlFunction function) = 0;
  virtual void add_input(InputAdapter adapter) = 0;
  virtual void add_output(OutputAdapter adapter) = 0;

 protected:
  ~Internals() = default;
};

Internals& internals_of(plugin::Plugin& plugin);

}  // namespace galley::unstable
