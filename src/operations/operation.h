#pragma once

#include <functional>

#include "operations/stream.h"
#include "spi/options.h"
#include "spi/registry.h"

namespace galley {

/// A built-in transform or operation. It only extends the stream's plan, so it is pruned and run like any other step.
struct Operation {
  struct Call {
    Options options;
    /// The VALUE list, which only ALTER can give.
    std::optional<std::vector<std::string>> list;
    Span span;
  };

  std::string name;
  std::string doc;
  /// Empty for any type.
  std::vector<RecordType> takes;
  /// ALTER can use them all, but CALL none that needs a list.
  bool needs_list = false;
  std::vector<OptionSpec> options;
  std::function<void(Stream&, const Call&)> apply;
};

void add_conversions(Catalog<Operation>& operations);
void add_grouping(Catalog<Operation>& operations);

inline Catalog<Operation> builtin_operations() {
  Catalog<Operation> operations;
  add_conversions(operations);
  add_grouping(operations);
  return operations;
}

}  // namespace galley
