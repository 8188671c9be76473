#pragma once

#include <functional>
#include <memory>
#include <string>

#include "plan/node.h"

namespace galley {

/// What a plug-in's relational node does. `op::Extension` has its columns: only its `outputs` come out, and no built-in
/// rule moves anything through it. It must not change the arrays and records that it gets.
class ExtensionNode {
 public:
  /// Takes any number of rows, with a vector for each of the outputs.
  using Emit = std::function<void(Batch)>;

  /// One thread calls it at a time.
  class Run {
   public:
    virtual ~Run() = default;

    /// Some rows of an input, with those of `op::Extension::reads` that it has, in their order. An `Error` may know its
    /// row.
    virtual void add(std::size_t input, const Batch& rows, const Emit& emit) = 0;
    /// Only for a node that needs all rows.
    virtual void finish(const Emit& /*emit*/) {}
    /// Roughly the memory that it holds, which counts towards the limit.
    virtual std::size_t bytes() const { return 0; }
  };

  virtual ~ExtensionNode() = default;

  /// Its line in EXPLAIN.
  virtual std::string description() const = 0;

  /// If true, one run on one worker gets all rows in their order, input by input. Otherwise what the node gives for a
  /// row depends on nothing but that row, and each thread has a run of its own.
  virtual bool needs_all_rows() const { return true; }

  virtual std::unique_ptr<Run> start() const = 0;

  /// Makes the same node on an executor (data/recipes.h). If it is empty, the node runs on the driver.
  virtual Portable<std::shared_ptr<const ExtensionNode>()> recipe() const { return {}; }
};

/// A node with all its outputs. It has at least one input, and the inputs have none of its `reads` in common.
Rel extension_over(op::Extension extension, std::vector<Rel> inputs);

/// Whether the operator is a plug-in's, and needs all rows.
bool is_whole_extension(const Operator& op);

/// The plug-in's node in an operator, if it is of this class.
template <class Own>
const Own* extension_in(const Operator& op) {
  const auto* extension = std::get_if<op::Extension>(&op);
  return extension ? dynamic_cast<const Own*>(extension->node.get()) : nullptr;
}

}  // namespace galley
