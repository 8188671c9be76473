#pragma once

#include <string>

namespace galley {

/// What a plug-in's relational node does. `op::Extension` has its columns.
class ExtensionNode {
 public:
  virtual ~ExtensionNode() = default;

  /// Its line in EXPLAIN.
  virtual std::string description() const = 0;
};

}  // namespace galley
