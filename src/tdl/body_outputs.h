#pragma once

#include "operations/stream.h"
#include "tdl/inference.h"

namespace galley::tdl {

/// The columns that a body yields, whose types are inferred like those of variables.
class Outputs {
 public:
  explicit Outputs(Inference& inference) : inference_(inference) {}

  void yield(const std::vector<Operand>& values);
  /// Forgets the types, for when the columns are to be others.
  void reset();
  /// `count` of them, for a body that never yields.
  std::vector<Type> types(std::size_t count) const;

 private:
  Inference& inference_;
  std::vector<Slot> slots_;
};

/// Adds the body to the stream's plan, and gives its output columns.
std::vector<Column> add_to_plan(Stream& stream, Body body, const std::vector<NamedExpr>& inputs,
                                const std::vector<std::string>& names, const std::vector<Type>& types,
                                bool keeps_columns);

}  // namespace galley::tdl
